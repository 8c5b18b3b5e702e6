import type { Session } from '../../state/session';
import { ProblemNote } from '../../ui/ProblemNote';
import './inputs.css';

const bringIntoView = (element: HTMLElement | null): void => {
  element?.scrollIntoView({ block: 'nearest' });
};

/** Why the model cannot run at the size given. */
export function SizeFailure({ session }: { session: Session }) {
  const allProblems = session.allProblems.value;
  if (allProblems?.failure === undefined) return null;
  return (
    <div ref={bringIntoView} role="alert">
      <ProblemNote problem={allProblems.problems[allProblems.failure]} onShow={session.showProblem} />
    </div>
  );
}

/** Lists the conditions that the sizes of a subgraph's inputs must meet for the model to run. */
export function Conditions({ session, subgraph }: { session: Session; subgraph: number }) {
  const conditions = session.structure.value?.conditions[subgraph] ?? [];
  if (conditions.length === 0) return null;
  return (
    <ul class="conditions" aria-label="Conditions">
      {conditions.map((condition) => (
        <li key={condition}>{condition}</li>
      ))}
    </ul>
  );
}
