import { Properties } from '../details/parts';
import type { NodeCost as Cost } from '../wasm/fuselens';
import { exact, isCounted, SUMS } from './measures';

/** A section of an operator's details. */
export function NodeCost({ cost }: { cost: Cost }) {
  const properties = SUMS.flatMap((measure) => {
    const figure = cost.figures[measure.cell];
    if (!isCounted(measure, cost.is_left_out)) return { name: measure.label, value: 'not counted' };
    return figure === 0 ? [] : { name: measure.label, value: exact(figure, measure) };
  });
  return <Properties title="Operator cost" properties={properties} />;
}
