import type { Details } from '../../lib';
import { Properties } from '../../ui/details/parts';
import { exact, isCounted, SUMS } from './measures';

/** A section of an operator's details. */
export function NodeCost({ details }: { details: Details }) {
  if (details.kind !== 'node') return null;
  const { cost } = details;
  const properties = SUMS.flatMap((measure) => {
    const figure = cost.figures[measure.cell];
    if (!isCounted(measure, cost.is_left_out)) return { name: measure.label, value: 'not counted' };
    return figure === 0 ? [] : { name: measure.label, value: exact(figure, measure) };
  });
  return <Properties title="Operator cost" properties={properties} />;
}
