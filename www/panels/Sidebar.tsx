import { useSignal } from '@preact/signals';
import type { Session } from '../state/session';
import { Choice } from '../ui/Choice';
import { grouped } from '../ui/text';
import { BlockedList } from './BlockedList';
import { PassList } from './PassList';
import { StepList } from './StepList';
import './sidebar.css';

type List = 'steps' | 'blocked';

export function Sidebar({ session }: { session: Session }) {
  const list = useSignal<List>('steps');
  const { steps, blocked } = session.search.value;
  return (
    <aside class="sidebar" aria-label="Passes and steps">
      <PassList session={session} />
      <Choice<List>
        label="List"
        options={[
          { value: 'steps', label: 'Steps', count: grouped(steps.value.length) },
          {
            value: 'blocked',
            label: 'Not applied',
            count: blocked.value ? grouped(blocked.value.length) : '…',
          },
        ]}
        value={list.value}
        onChange={(value) => {
          list.value = value;
        }}
      />
      {list.value === 'steps' ? <StepList session={session} /> : <BlockedList session={session} />}
    </aside>
  );
}
