import { useMemo } from 'preact/hooks';
import { Legend } from '../../state/Legend';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { formatMetric } from '../../ui/text';
import { heatOf, SHARES } from './heat';
import { MACS, MEASURES } from './measures';
import { symbolValuesOf } from './state';
import '../../ui/heat.css';

/** Colours the graph by the measure whose label is `id`. */
export default function CostColours({ session, id }: { session: Session; id: string }) {
  const measure = MEASURES.find(({ label }) => label === id) ?? MACS;
  const subgraph = session.drawnSubgraph.value;
  const scene = session.display.frame.value?.scene;
  const sheet = useQuery(session, 'costSheet', subgraph, symbolValuesOf(session).value).value;
  const heat = useMemo(
    () => (scene && sheet?.subgraph === subgraph ? heatOf(sheet, scene, measure) : null),
    [sheet, scene, measure],
  );
  if (!heat) return null;
  const bounds = SHARES.map((share) => `≥ ${formatMetric(Math.ceil(share * heat.largest), measure)}`);
  const labels = heat.largest > 0 ? ['0', '> 0', ...bounds] : ['0'];
  return <Legend tint={heat} shades={labels.map((label, level) => ({ name: `heat-${level}`, label }))} />;
}
