import { openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import type { Chosen, End } from './choice';
import './buttons.css';

const LABELS: [End, string][] = [
  ['from', 'Start a cut here'],
  ['to', 'End a cut here'],
];

export function CutButtons({ session, tensor }: { session: Session; tensor: Chosen }) {
  const subgraph = session.drawnSubgraph.value;
  const toggle = (end: End): void => {
    session.cut.toggle(subgraph, end, tensor);
    openDrawer('cut');
  };
  return (
    <div class="cut-buttons">
      {LABELS.map(([end, label]) => (
        <button
          key={end}
          type="button"
          class="button"
          aria-pressed={session.cut.has(subgraph, end, tensor.id)}
          onClick={() => toggle(end)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
