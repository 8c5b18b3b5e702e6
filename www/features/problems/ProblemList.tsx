import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { Icon } from '../../ui/Icon';
import { VirtualList } from '../../ui/VirtualList';
import './problems.css';

const TITLES = { error: 'Error', warning: 'Warning' };

export function ProblemList({ session }: { session: Session }) {
  const problems = session.allProblems.value?.problems;
  if (!problems) return <p class="list-empty">Looking for problems…</p>;
  if (problems.length === 0) {
    return (
      <p class="list-empty">
        None found. Operands that do not fit, stored shapes that contradict inference, and what the runtime
        refuses would be listed here.
      </p>
    );
  }
  const chosen = session.chosenProblem.value;
  const row = chosen ? problems.indexOf(chosen) : -1;
  return (
    <VirtualList
      label="Problems"
      count={problems.length}
      chosen={row < 0 ? null : row}
      rowHeight={82}
      onChoose={(index) => session.showProblem(problems[index])}
    >
      {(index) => {
        const { severity, subgraph, message } = problems[index];
        return (
          <div class="entry entry-problem">
            <Icon name={severity} />
            <strong>
              {TITLES[severity]} {subgraph > 0 && <span class="tag">subgraph {subgraph}</span>}
            </strong>
            <p>
              <Breakable text={message} />
            </p>
          </div>
        );
      }}
    </VirtualList>
  );
}
