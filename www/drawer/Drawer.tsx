import { drawerTab } from '../state/panels';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { Lazy } from '../ui/Lazy';
import { TABS, type Tab, type TabName } from './tabs';
import './drawer.css';

/** Closed, it is a row of its tabs' names. */
export function Drawer({ session }: { session: Session }) {
  const open = drawerTab.value && (TABS[drawerTab.value] as Tab);
  const show = (name: TabName | null): void => {
    drawerTab.value = name === drawerTab.value ? null : name;
  };
  return (
    <div class="drawer" data-open={open !== null}>
      <div class="drawer-tabs">
        {(Object.entries(TABS) as [TabName, Tab][]).map(([name, tab]) => (
          <button key={name} type="button" aria-expanded={tab === open} onClick={() => show(name)}>
            {tab.label}
          </button>
        ))}
        <span class="spacer" />
        {open && <IconButton icon="close" label="Close the drawer" onClick={() => show(null)} />}
      </div>
      {open && (
        <section class="drawer-body" aria-label={open.label}>
          <Lazy load={open.load} props={{ session }} />
        </section>
      )}
    </div>
  );
}
