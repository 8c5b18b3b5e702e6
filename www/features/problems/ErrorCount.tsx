import { isSidebarOpen, sidebarList } from '../../state/panels';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { pluralize } from '../../ui/text';
import './problems.css';

/**
 * A button that counts the errors, even while their list is hidden. It leads to a size that fails, or to the
 * first error.
 */
export function ErrorCount({ session }: { session: Session }) {
  const allProblems = session.allProblems.value;
  const errors = allProblems?.problems.filter((problem) => problem.severity === 'error') ?? [];
  if (!allProblems || errors.length === 0) return null;
  const show = (): void => {
    isSidebarOpen.value = true;
    sidebarList.value = 'problems';
    session.showProblem(allProblems.problems[allProblems.failure ?? 0]);
  };
  return (
    <button type="button" class="error-count" data-tone="error" onClick={show}>
      <Icon name="error" />
      {pluralize(errors.length, 'error')}
    </button>
  );
}
