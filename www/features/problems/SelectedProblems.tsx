import { ProblemNote } from '../../ui/ProblemNote';
import type { Slots } from '../registry';

/** The problems of the operator or tensor whose details are shown. */
export function SelectedProblems({ session, details }: Slots['detailsHeader']) {
  if (details.kind === 'subgraph') return null;
  const at = { kind: details.kind, id: details.kind === 'node' ? details.id : details.summary.id };
  return session.problemsHere.value
    .filter((problem) => problem[at.kind]?.id === at.id)
    .map((problem, index) => (
      <ProblemNote key={index} problem={problem} at={at} onShow={session.showProblem} />
    ));
}
