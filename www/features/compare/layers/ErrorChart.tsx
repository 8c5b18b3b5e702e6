import { useMemo } from 'preact/hooks';
import type { LayerError } from '../../../lib';
import { Chart, highestOfEachColumn, partAt } from '../../../ui/Chart';
import { clamp } from '../../../ui/math';
import { decibels, EXACT, LEGEND, levelOf } from './shades';
import '../../../ui/heat.css';

interface Props {
  layers: readonly LayerError[];
  position: number;
  onChoose(position: number): void;
}

/** The axis ends at multiples of this, in decibels, and at most this far below zero. */
const ROUND = 10;
/** With more columns than this, gaps between the bars would hide them. */
const MOST_APART = 120;

/** Each layer's own error as a bar, and the accumulated error as a line. More error is higher. */
export function ErrorChart({ layers, position, onChoose }: Props) {
  const { top, bottom, height, columns, bars, line } = useMemo(() => draw(layers), [layers]);
  const { op, name, own_snr_db: own, total_snr_db: total } = layers[position];
  return (
    <Chart
      class="layers-chart"
      label="Errors, by layer"
      top={decibels(top).replace('.0', '')}
      bottom={decibels(bottom).replace('.0', '')}
      caption={
        <>
          <span>Taller is worse</span>
          <span class="spacer" />
          <span class="chart-key layers-own">own</span>
          <span class="chart-key layers-total">accumulated</span>
        </>
      }
      count={layers.length}
      position={position}
      text={`${op} ${name}: own ${decibels(own)}, accumulated ${decibels(total)}`}
      onMove={onChoose}
      onPoint={(x) => onChoose(columns[partAt(x, columns.length)])}
      size={[columns.length, 100]}
      mark={height(total) / 100}
    >
      {bars.map((outline, level) => (
        <path
          key={level}
          d={outline}
          class="layers-bar"
          style={{ '--fill': `var(--graph-tint-heat-${level})` }}
        />
      ))}
      <path class="layers-total" d={line} />
    </Chart>
  );
}

function draw(layers: readonly LayerError[]) {
  const ratios = layers.flatMap((layer) => [layer.own_snr_db, layer.total_snr_db]);
  const [least, most] = ratios
    .filter((ratio) => ratio < EXACT)
    .reduce(([least, most], ratio) => [Math.min(least, ratio), Math.max(most, ratio)], [0, ROUND]);
  const [top, bottom] = [least < 0 ? -ROUND : 0, Math.min(ROUND * Math.ceil((most + 5) / ROUND), EXACT)];
  const height = (ratio: number): number => clamp((100 * (bottom - ratio)) / (bottom - top), 0, 100);
  const y = (ratio: number): string => (100 - height(ratio)).toFixed(2);

  const columns = highestOfEachColumn(layers.map((layer) => -layer.own_snr_db));
  const gap = columns.length > MOST_APART ? 0 : columns.length > 8 ? 0.12 : 0.3;
  const bars = LEGEND.map(() => '');
  for (const [column, at] of columns.entries()) {
    const own = layers[at].own_snr_db;
    if (own < EXACT) bars[levelOf(own)] += `M${column + gap} 100V${y(own)}H${column + 1 - gap}V100z`;
  }
  const totals = highestOfEachColumn(layers.map((layer) => -layer.total_snr_db));
  const line = `M${totals.map((at, column) => `${column + 0.5} ${y(layers[at].total_snr_db)}`).join('L')}`;
  return { top, bottom, height, columns, bars, line };
}
