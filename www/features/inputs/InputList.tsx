import { Fragment } from 'preact';
import { isSameInput } from '../../state/assumptions';
import type { Session } from '../../state/session';
import { Collapsible } from '../../ui/Collapsible';
import { useShowMore } from '../../ui/details/parts';
import { Slot } from '../registry';
import { ShapeField } from './ShapeField';
import { Conditions, SizeFailure } from './SizeNotes';
import { SizeQuestion } from './SizeQuestion';
import './inputs.css';

/** The list starts with this many inputs, since a language model has two more for each layer's cache. */
const INPUTS_AT_A_TIME = 12;

/** The inputs of the subgraph that is drawn, or else of the entry point that leads to it. */
export function InputList({ session }: { session: Session }) {
  const all = session.assumptions.inputs.value;
  const drawn = session.drawnSubgraph.value;
  const callers = session.callPath.to(drawn, session.structure.value?.calls ?? []).map((call) => call.caller);
  const subgraph = [drawn, ...callers].find((index) => all.some((input) => input.subgraph === index)) ?? 0;
  const inputs = all.filter((input) => input.subgraph === subgraph);
  const [listed, more] = useShowMore(inputs, INPUTS_AT_A_TIME);
  if (inputs.length === 0) return null;
  const isAsking = session.assumptions.isAskingForSize.value && inputs.some((input) => input.is_dynamic);
  const last = session.assumptions.lastResize.value?.input;
  const edited = listed.find((input) => isSameInput(last, input)) ?? inputs[0];
  // A new `key` opens the section again each time that the user is asked for a size.
  return (
    <Collapsible
      key={session.assumptions.sizeQuestions.value}
      title="Inputs"
      note={inputs.some((input) => input.is_resized) ? 'resized' : 'try another size'}
      isOpen
    >
      <div class="inputs" tabIndex={-1}>
        {isAsking && <SizeQuestion />}
        {listed.map((input) => (
          <Fragment key={`${subgraph} ${input.id}`}>
            <div>
              <p class="input-name">
                <span title={input.name}>{input.display_name}</span>
                <span class="muted">{input.dtype}</span>
              </p>
              <ShapeField input={input} session={session} />
            </div>
            {input === edited && <SizeFailure session={session} />}
            <Slot name="sizeActions" props={{ session, input }} />
          </Fragment>
        ))}
        {more}
        <Conditions session={session} subgraph={subgraph} />
      </div>
    </Collapsible>
  );
}
