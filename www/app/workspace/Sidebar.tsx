import { features, Slot } from '../../features/registry';
import { sidebarList } from '../../state/panels';
import type { Session } from '../../state/session';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatCompact } from '../../ui/text';
import './sidebar.css';

export function Sidebar({ session }: { session: Session }) {
  const lists = features.flatMap(({ list }) => list ?? []);
  const shown = lists.find(({ id }) => id === sidebarList.value) ?? lists[0];
  const options = lists.map((list) => {
    const count = list.count(session);
    return {
      value: list.id,
      label: list.label,
      count: count === undefined ? '…' : formatCompact(count),
      tone: list.tone?.(session),
    };
  });
  return (
    <aside class="sidebar" aria-label="Passes and steps">
      <div class="sidebar-settings">
        <Slot name="settings" props={{ session }} />
      </div>
      <ToggleGroup
        label="List"
        options={options}
        value={shown.id}
        onChange={(id) => {
          sidebarList.value = id;
        }}
      />
      <shown.View session={session} />
    </aside>
  );
}
