import type { Histogram, Statistics } from '../../lib';
import { useHasLasted } from '../../ui/delay';
import { clamp } from '../../ui/math';
import { formatNumber, pluralize } from '../../ui/text';
import { Plot } from './Plot';
import { rounded, share } from './text';
import { MAX_UNASKED, type Measuring } from './useStatistics';

const SLOW_MS = 300;
/** A bar is a spike if it is this many times as tall as any other. */
const SPIKE = 5;
const TITLES: Record<string, string> = {
  values: 'Values',
  magnitudes: 'Magnitudes',
  lengths: 'Lengths in bytes',
};

export function Figures({ measuring, count }: { measuring: Measuring; count: number }) {
  const { statistics, refusal, isWanted, done = 0 } = measuring;
  const isSlow = useHasLasted(isWanted && !statistics, SLOW_MS);
  if (refusal) return <p class="constant-note">{refusal}</p>;
  if (statistics) return <Table statistics={statistics} />;
  if (isWanted && !isSlow && count <= MAX_UNASKED) return null;
  return (
    <div class="measuring">
      <p class="muted">Statistics read all {pluralize(count, 'value')}.</p>
      <button type="button" class="button" onClick={() => measuring.setWanted(!isWanted)}>
        {isWanted ? 'Stop measuring' : 'Measure'}
      </button>
      {isWanted && <progress aria-label="Measuring" value={done} />}
    </div>
  );
}

function Table({ statistics }: { statistics: Statistics }) {
  const { count, zeros, nans, infinities, min, max, mean, standard_deviation, histogram } = statistics;
  const rows: [name: string, value: string | undefined, isAlarming?: boolean][] = [
    ['Minimum', min],
    ['Maximum', max],
    ['Mean', mean === undefined ? undefined : rounded(mean)],
    ['Deviation', standard_deviation === undefined ? undefined : rounded(standard_deviation)],
    ['Zeros', zeros ? `${formatNumber(zeros)} (${share(zeros, count)})` : '0'],
    ['NaNs', formatNumber(nans), nans > 0],
    ['Infinities', infinities ? formatNumber(infinities) : undefined, true],
  ];
  return (
    <div>
      <h3 class="heading">
        {TITLES[statistics.of]} · {formatNumber(count)}
      </h3>
      {histogram && <Bars histogram={histogram} />}
      <dl>
        {rows.map(
          ([name, value, isAlarming]) =>
            value && (
              <div key={name} data-alarming={isAlarming}>
                <dt>{name}</dt> <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {histogram && nans + infinities > 0 && <p class="muted">The rest is of the finite values.</p>}
    </div>
  );
}

function Bars({ histogram: { start, width, counts } }: { histogram: Histogram }) {
  const [most, next = 0] = [...counts].sort((a, b) => b - a);
  // The zeros after a RELU would flatten every other bar, so such a spike is drawn with a break in it.
  const tallest = counts.length > SPIKE && next > 0 && most > SPIKE * next ? 1.5 * next : most;
  const edge = (bin: number): string => rounded(start + bin * width);
  const titles = counts.map((count, bin) => `${formatNumber(count)} from ${edge(bin)} to ${edge(bin + 1)}`);
  return (
    <Plot label="Histogram, from the minimum to the maximum" titles={titles}>
      {(bin) => {
        // A bin with any values gets a least height, so that a lone outlier shows.
        const height = counts[bin] && clamp(counts[bin] / tallest, 0.03, 1);
        return (
          <>
            <rect x={bin + 0.08} y={1 - height} width="0.84" height={height} />
            {counts[bin] > tallest && <rect class="plot-gap" x={bin} y="0.14" width="1" height="0.08" />}
          </>
        );
      }}
    </Plot>
  );
}
