import { signal } from '@preact/signals';
import { useRef } from 'preact/hooks';
import { clamp } from '../../canvas/bounds';
import { drawerTab, openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';
import { handleKeyOutsideFields } from '../../ui/keys';
import { Lazy } from '../../ui/Lazy';
import { DrawerResizer } from './DrawerResizer';
import { TABS, type Tab, type TabName } from './tabs';
import './drawer.css';

/** Enough for a tab's figures and a few rows, if the window allows. */
const WANTED_HEIGHT = 420;
const share = signal(clamp((100 * WANTED_HEIGHT) / innerHeight, 50, 68));

/** Closed, it is a row of its tabs' names. */
export function Drawer({ session }: { session: Session }) {
  const open = drawerTab.value && (TABS[drawerTab.value] as Tab);
  const show = (name: TabName): void => {
    if (name === drawerTab.value) drawerTab.value = null;
    else openDrawer(name);
  };
  const drawer = useRef<HTMLDivElement>(null);
  const close = (): void => {
    drawer.current?.querySelector<HTMLElement>('.drawer-tabs > [aria-expanded=true]')?.focus();
    drawerTab.value = null;
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the controls in it
    <div
      ref={drawer}
      class="drawer"
      data-open={open !== null}
      style={open ? { height: `${share.value}%` } : undefined}
      onKeyDown={(event) => open && handleKeyOutsideFields(event, { close })}
    >
      {open && <DrawerResizer share={share} />}
      <div class="drawer-tabs">
        {(Object.entries(TABS) as [TabName, Tab][]).map(([name, tab]) => (
          <button key={name} type="button" aria-expanded={tab === open} onClick={() => show(name)}>
            {tab.label}
          </button>
        ))}
        <span class="spacer" />
        {open && <IconButton icon="close" label="Close the drawer" shortcut="Esc" onClick={close} />}
      </div>
      {open && (
        <section class="drawer-body" aria-label={open.label}>
          <Lazy load={open.load} props={{ session }} />
        </section>
      )}
    </div>
  );
}
