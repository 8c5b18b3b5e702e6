import type { ProblemView } from '../lib';
import { Breakable } from './Breakable';
import { Icon } from './Icon';
import './problemNote.css';

type Kind = 'node' | 'tensor';

interface Props {
  problem: ProblemView;
  /** The place that the note is shown at, which needs no link. */
  at?: { kind: Kind; id: number };
  onShow(problem: ProblemView, kind: Kind): void;
}

/** A problem's message, with links to its operator and its tensor. */
export function ProblemNote({ problem, at, onShow }: Props) {
  const link = (kind: Kind, text: string) => {
    const place = problem[kind];
    if (!place || (at?.kind === kind && at.id === place.id)) return null;
    return (
      <button type="button" class="link" title={place.label} onClick={() => onShow(problem, kind)}>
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
