import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { CostSheet, Scene } from '../../lib';
import { graphTint } from '../../state/panels';
import { formatMetric } from '../../ui/text';
import { heatOf, SHARES } from './heat';
import { FLOPS, MEASURES } from './measures';
import { colouredBy } from './state';

/** Colours the graph for as long as its legend is on the page. */
export function Colouring({ sheet, scene }: { sheet: CostSheet; scene: Scene | undefined }) {
  const measure = colouredBy.value;
  const heat = useMemo(
    () => (measure && scene ? heatOf(sheet, scene, measure) : null),
    [sheet, scene, measure],
  );
  useLayoutEffect(() => {
    graphTint.value = heat;
    return () => {
      graphTint.value = null;
    };
  }, [heat]);

  return (
    <div class="cost-colouring">
      <label class="field">
        <span>Colour by</span>
        <select
          value={measure?.cell ?? -1}
          onChange={({ currentTarget }) => {
            colouredBy.value = MEASURES[Number(currentTarget.value)] ?? null;
          }}
        >
          <option value={-1}>Category</option>
          {MEASURES.filter((each) => each !== FLOPS).map(({ cell, label }) => (
            <option key={cell} value={cell}>
              {label}
            </option>
          ))}
        </select>
      </label>
      {measure && heat && (
        <ul class="cost-legend" aria-label="Legend">
          {[
            '0',
            ...(heat.largest > 0
              ? [
                  '> 0',
                  ...SHARES.map((share) => `≥ ${formatMetric(Math.ceil(share * heat.largest), measure)}`),
                ]
              : []),
          ].map((text, level) => (
            <li
              key={level}
              style={{ background: `var(--graph-heat-${level})`, color: `var(--graph-on-heat-${level})` }}
            >
              {text}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
