import type { Session } from '../../state/session';
import { useHasLasted } from '../../ui/delay';
import { formatNumber } from '../../ui/text';
import '../progress.css';

/** Work that ends within this time shows no progress. */
const LONG_MS = 700;

interface Work {
  what: string;
  done?: number;
  /** The total is unknown while steps are still being found. */
  total?: number;
  /** The label of the button that stops or resumes the work. Work that cannot be interrupted has none. */
  action?: string;
  onAction?(): void;
}

/** The progress of the work that the user is most likely waiting for, with the button that ends it. */
export function Activity({ session }: { session: Session }) {
  const work =
    session.display.frame.value && (inferenceWork(session) ?? savingWork(session) ?? searchWork(session));
  if (!useHasLasted(work !== null, LONG_MS) || !work) return null;
  const { what, done, total, action, onAction } = work;
  return (
    <section class="activity" aria-label="Progress">
      <span role="status">{what}</span>
      {done !== undefined && (
        <span class="muted">
          {formatNumber(done)} {total === undefined ? 'so far' : `of ${formatNumber(total)}`}
        </span>
      )}
      {total !== undefined && <progress aria-label={what} value={done} max={total} />}
      {action && (
        <button type="button" class="link" onClick={onAction}>
          {action}
        </button>
      )}
    </section>
  );
}

function inferenceWork({ assumptions }: Session): Work | null {
  return assumptions.pending.value.length > 0 ? { what: 'Inferring shapes…' } : null;
}

function savingWork({ saving, search }: Session): Work | null {
  const request = saving.request.value;
  if (!request) return null;
  const { steps, checks } = search.value;
  const cancel = { action: 'Cancel', onAction: () => saving.cancel() };
  if (request.step === null) return { what: 'Finding steps to save', done: steps.value.length, ...cancel };
  const done = checks.reached.value;
  if (done >= request.step) return { what: 'Writing the file', ...cancel };
  return { what: 'Checking steps to save', done, total: request.step, ...cancel };
}

function searchWork(session: Session): Work | null {
  const { steps, checks, isSettled, isStopped } = session.search.value;
  const found = steps.value.length;
  if (isSettled.value && checks.reached.value >= found) return null;
  const verb = isSettled.value ? 'checking' : 'finding';
  const counts = isSettled.value ? { done: checks.reached.value, total: found } : { done: found };
  if (!isStopped.value || session.timeline.step.value === null) {
    const what = isSettled.value ? 'Checking steps' : 'Finding steps';
    return { what, ...counts, action: 'Stop', onAction: () => session.stopSearch() };
  }
  const resume = (): void => {
    isStopped.value = false;
  };
  return { what: `Stopped ${verb} steps`, ...counts, action: 'Resume', onAction: resume };
}
