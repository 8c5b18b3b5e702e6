import type { Selection } from '../canvas/selection';
import type { Finding } from '../lib';
import type { Session } from '../state/session';
import { Breakable } from './Breakable';
import { Icon } from './Icon';
import '../features/problems/problems.css';

interface Props {
  problem: Finding;
  session: Session;
  /** The place that the note is shown at, which needs no link. */
  at?: Selection;
}

/** A problem's message, with links to its operator and its tensor. */
export function ProblemNote({ problem, session, at }: Props) {
  const link = (kind: Selection['kind'], text: string) => {
    const place = problem[kind];
    if (!place || (at?.kind === kind && at.id === place.id)) return null;
    return (
      <button
        type="button"
        class="link"
        title={place.label}
        onClick={() => session.showProblem(problem, kind)}
      >
        {text}
      </button>
    );
  };
  return (
    <div class="problem-note" data-tone={problem.severity}>
      <Icon name={problem.severity} />
      <p>
        <Breakable text={problem.message} />
      </p>
      <p class="problem-links">
        {link('node', 'Show operator')}
        {link('tensor', 'Show tensor')}
      </p>
    </div>
  );
}
