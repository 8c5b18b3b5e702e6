import { BlockedList } from '../../features/blocked/BlockedList';
import { InputList } from '../../features/inputs/InputList';
import { PassList } from '../../features/passes/PassList';
import { ProblemList } from '../../features/problems/ProblemList';
import { StepList } from '../../features/steps/StepList';
import { type SidebarList, sidebarList } from '../../state/panels';
import type { Session } from '../../state/session';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatCompact } from '../../ui/text';
import './sidebar.css';

const LISTS = { steps: StepList, blocked: BlockedList, problems: ProblemList };

const countOf = (items?: readonly unknown[] | null): string => (items ? formatCompact(items.length) : '…');

export function Sidebar({ session }: { session: Session }) {
  const { steps, misses } = session.search.value;
  const problems = session.findings.value?.problems;
  const List = LISTS[sidebarList.value];
  return (
    <aside class="sidebar" aria-label="Passes and steps">
      <div class="sidebar-settings">
        <InputList session={session} />
        <PassList session={session} />
      </div>
      <ToggleGroup<SidebarList>
        label="List"
        options={[
          { value: 'steps', label: 'Steps', count: countOf(steps.value) },
          { value: 'blocked', label: 'Not applied', count: countOf(misses.value) },
          { value: 'problems', label: 'Problems', count: countOf(problems), tone: problems?.[0]?.severity },
        ]}
        value={sidebarList.value}
        onChange={(value) => {
          sidebarList.value = value;
        }}
      />
      <List session={session} />
    </aside>
  );
}
