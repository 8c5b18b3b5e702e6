import { cutOf, type End } from '../../state/cut';
import { openDrawer } from '../../state/panels';
import type { Slots } from '../registry';
import './buttons.css';

const LABELS: [End, string][] = [
  ['from', 'Start a cut here'],
  ['to', 'End a cut here'],
];

export function CutButtons({ session, details }: Slots['detailsHeader']) {
  if (details.kind !== 'tensor') return null;
  const tensor = details.summary;
  const subgraph = session.drawnSubgraph.value;
  const toggle = (end: End): void => {
    cutOf(session).toggle(subgraph, end, tensor);
    openDrawer('cut');
  };
  return (
    <div class="cut-buttons">
      {LABELS.map(([end, label]) => (
        <button
          key={end}
          type="button"
          class="button button-small"
          aria-pressed={cutOf(session).has(subgraph, end, tensor.id)}
          onClick={() => toggle(end)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
