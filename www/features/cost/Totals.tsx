import type { CostSheet } from '../../lib';
import { formatMetric } from '../../ui/text';
import { exact, LIVE, MEASURES, type Measure } from './measures';

export function Totals({ sheet }: { sheet: CostSheet }) {
  return (
    <dl class="cost-totals">
      {MEASURES.map((measure) => {
        const cell = sheet.table.total[measure.cell];
        const [number, figure] = [sheet.numbers[cell], sheet.table.figures[cell]];
        const isKnown = !Number.isNaN(number);
        const below = isKnown ? exact(figure, measure) : leastOf(sheet, measure);
        return (
          <div key={measure.label}>
            <dt title={measure.about}>{measure === LIVE ? 'Peak memory' : measure.label}</dt>
            <dd>
              <strong>{formatMetric(number, measure)}</strong>{' '}
              <Change from={sheet.at_start[measure.cell]} to={number} measure={measure} />
            </dd>
            <dd class={isKnown ? 'cost-exact' : 'cost-exact cost-least'} title={below}>
              {below}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A lower bound for an unknown total, from its known parts. */
function leastOf({ table, numbers, memory }: CostSheet, measure: Measure): string {
  const known = (row: number): number => numbers[table.cells[row * MEASURES.length + measure.cell]] || 0;
  const least =
    measure === LIVE
      ? memory.reduce((most, bytes) => Math.max(most, bytes || 0), 0)
      : table.ids.reduce((sum, _, row) => sum + known(row), 0);
  return `at least ${formatMetric(least, measure)}`;
}

function Change({ from, to, measure }: { from: number | undefined; to: number; measure: Measure }) {
  const change = to - (from ?? to);
  if (!change) return null;
  const text = `${change < 0 ? '−' : '+'}${formatMetric(Math.abs(change), measure)}`;
  return (
    <span class="cost-change" data-saves={change < 0} title={`${text} since step 0`}>
      {text}
      <span class="cost-spoken"> since step 0</span>
    </span>
  );
}
