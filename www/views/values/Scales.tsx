import type { ScalePlot } from '../../lib';
import { useAnswer } from '../../state/useQuery';
import { formatNumber, sentence } from '../../ui/text';
import { Plot } from './Plot';
import type { Holder, Source } from './source';
import { rounded } from './text';

/** The least height of a bar, as a share of the plot's, so that a column with a single scale shows. */
const THINNEST = 0.04;

export function Scales({ holder, source, scheme }: { holder: Holder; source: Source; scheme: string }) {
  const { value: plot, refusal } = useAnswer(holder, 'scalePlot', [source[0], source[1], true]);
  if (!plot) return refusal ? <p class="constant-note">{refusal}</p> : null;
  const finite = [...plot.least, ...plot.greatest].filter(Number.isFinite);
  const [least, greatest] = [Math.min(...finite), Math.max(...finite)];
  return (
    <div>
      <h3 class="heading">{plot.count === 1 ? 'Scale' : `Scales · ${formatNumber(plot.count)}`}</h3>
      {plot.count > 1 && finite.length > 0 && (
        <Ranges plot={plot} floor={Math.min(least, 0)} top={Math.max(greatest, 0)} />
      )}
      {finite.length > 0 && (
        <p>{least === greatest ? rounded(least) : `${rounded(least)} to ${rounded(greatest)}`}</p>
      )}
      <p class="muted">
        {sentence(scheme)}{' '}
        {plot.plotted < plot.count && `Only the first ${formatNumber(plot.plotted)} are plotted.`}
      </p>
    </div>
  );
}

/** Each column spans the least and the greatest of its scales. */
function Ranges({ plot, floor, top }: { plot: ScalePlot; floor: number; top: number }) {
  const { least, greatest, per_column, plotted } = plot;
  const y = (scale: number): number => ((top - scale) / (top - floor || 1)) * (1 - THINNEST);
  const title = (column: number): string => {
    const first = column * per_column;
    if (per_column === 1) return `${formatNumber(first)}: ${rounded(least[column])}`;
    const last = Math.min(first + per_column, plotted) - 1;
    return `${formatNumber(first)} to ${formatNumber(last)}: ${rounded(least[column])} to ${rounded(greatest[column])}`;
  };
  return (
    <Plot label="Scales, in order" titles={least.map((_, column) => title(column))}>
      {(column) => {
        const [low, high] = [y(least[column]), y(greatest[column])];
        return (
          Number.isFinite(low - high) && (
            <>
              <rect class="plot-stem" x={column} y={low} width="1" height={1 - low} />
              <rect x={column} y={high} width="1" height={low - high + THINNEST} />
            </>
          )
        );
      }}
    </Plot>
  );
}
