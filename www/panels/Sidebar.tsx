import { InputList } from '../inputs/InputList';
import { PassList } from '../passes/PassList';
import { ProblemList } from '../problems/ProblemList';
import { type SidebarList, sidebarList } from '../state/panels';
import type { Session } from '../state/session';
import { StepList } from '../steps/StepList';
import { Choice } from '../ui/Choice';
import { brief } from '../ui/text';
import { BlockedList } from '../whynot/BlockedList';
import './sidebar.css';

const LISTS = { steps: StepList, blocked: BlockedList, problems: ProblemList };

const countOf = (items?: readonly unknown[] | null): string => (items ? brief(items.length) : '…');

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
      <Choice<SidebarList>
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
