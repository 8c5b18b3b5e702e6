import type { Blocked, Remedy } from '../../lib';
import type { Session } from '../../state/session';
import { FORMAT_NAMES } from '../../ui/text';
import { applyRemedy } from './actions';
import './blocked.css';

function describe(remedy: Remedy, session: Session): string {
  switch (remedy.kind) {
    case 'target':
      return `Switch the target to ${FORMAT_NAMES[remedy.value]}`;
    case 'pass':
      return `Turn on ${remedy.value}`;
    case 'device':
      return `Optimize for ${session.deviceNamed(remedy.value)?.title}`;
    case 'insist':
      return `Insist on ${remedy.value}`;
    case 'fixed_size':
      return 'Give the inputs a fixed size';
    case 'unskip':
      return 'Stop skipping';
  }
}

/** Applies the setting that would remove the reason, if there is one. */
export function RemedyButton({ alike, session }: { alike: readonly Blocked[]; session: Session }) {
  const [{ remedy }] = alike;
  if (!remedy) return null;
  return (
    <button type="button" class="button remedy" data-once onClick={() => applyRemedy(session, alike)}>
      {describe(remedy, session)}
    </button>
  );
}

export function BugTag({ blocked }: { blocked: Blocked }) {
  return blocked.is_bug ? (
    <span class="tag" data-tone="error">
      our bug
    </span>
  ) : null;
}
