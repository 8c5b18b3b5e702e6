import { cancelOpening } from '../state/opening';
import { isOpeningSlow, type Phase, phase } from '../state/screen';
import { formatBytes } from '../ui/text';
import './progress.css';

const DOING = {
  starting: 'Starting Fuselens',
  reading: 'Reading the model and inferring its shapes',
  arranging: 'Laying out the graph',
};

function describe(now: Phase): string {
  if (now.kind !== 'downloading') return DOING[now.kind];
  if (now.bytes === 0) return 'Waiting for the server';
  return `Downloaded ${formatBytes(now.bytes)}${now.total ? ` of ${formatBytes(now.total)}` : ''}`;
}

/** Shows the progress of opening a model, once that has taken long enough to need explaining. */
export function Opening({ name }: { name: string }) {
  if (!isOpeningSlow.value) return null;
  const now = phase.value;
  return (
    <div class="opening">
      <div class="opening-sign">
        {now.kind === 'downloading' && now.total ? (
          <progress aria-label="Download" value={now.bytes} max={now.total} />
        ) : (
          <span class="spinner" />
        )}
      </div>
      <strong role="status">Opening {name}</strong>
      <p>{describe(now)}</p>
      <button type="button" class="button" onClick={cancelOpening}>
        Cancel
      </button>
    </div>
  );
}
