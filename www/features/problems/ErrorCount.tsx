import { isSidebarOpen, sidebarList } from '../../state/panels';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { pluralize } from '../../ui/text';
import './problems.css';

/** Stays in sight when the list of problems is not, and leads to the size that fails, or else the first error. */
export function ErrorCount({ session }: { session: Session }) {
  const findings = session.findings.value;
  const errors = findings?.problems.filter((problem) => problem.severity === 'error') ?? [];
  if (!findings || errors.length === 0) return null;
  const show = (): void => {
    isSidebarOpen.value = true;
    sidebarList.value = 'problems';
    session.showProblem(findings.problems[findings.failure ?? 0]);
  };
  return (
    <button type="button" class="error-count" data-tone="error" onClick={show}>
      <Icon name="error" />
      {pluralize(errors.length, 'error')}
    </button>
  );
}
