import { Section } from '../../ui/details/parts';
import { Slot, type Slots } from '../registry';
import { ShapeField } from './ShapeField';
import { Conditions, SizeFailure } from './SizeNotes';

/** The shape field again, in the details of a tensor that is an input of the model. */
export function ResizeSection({ session, details }: Slots['detailsTop']) {
  if (details.kind !== 'tensor') return null;
  const [subgraph, id] = [session.drawnSubgraph.value, details.summary.id];
  const input = session.assumptions.inputs.value.find((own) => own.subgraph === subgraph && own.id === id);
  if (!input) return null;
  return (
    <Section title="Try another size">
      <ShapeField key={`${subgraph} ${id}`} input={input} session={session} />
      <SizeFailure session={session} />
      <Slot name="sizeActions" props={{ session, input }} />
      <Conditions session={session} subgraph={subgraph} />
    </Section>
  );
}
