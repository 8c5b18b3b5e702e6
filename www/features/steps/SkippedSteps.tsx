import type { Session } from '../../state/session';

export function SkippedSteps({ session: { skips } }: { session: Session }) {
  const skipped = skips.skipped.value;
  if (skipped.length === 0) return null;
  return (
    <ul class="skipped" aria-label="Skipped steps">
      {skipped.map(({ key, pass, summary }) => (
        <li key={key} title={summary}>
          <span>
            <span class="muted">Skipped</span> <strong>{pass}</strong>
          </span>
          <button type="button" class="link" data-once onClick={() => skips.restore([key])}>
            Restore
          </button>
          <p>{summary}</p>
        </li>
      ))}
    </ul>
  );
}
