import { signal } from '@preact/signals';
import { useRef } from 'preact/hooks';
import { features } from '../../features/registry';
import { drawerTab, openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';
import { handleKeyOutsideFields, PAGE_KEYS } from '../../ui/keys';
import { clamp } from '../../ui/math';
import { ColourControl } from './ColourControl';
import { DrawerResizer } from './DrawerResizer';
import './drawer.css';

/** This height holds a tab's figures and a few rows. A small window gives the drawer less. */
const WANTED_HEIGHT = 420;
const share = signal(clamp((100 * WANTED_HEIGHT) / innerHeight, 50, 68));

/** The panel below the graph, with one tab for each feature that has one. When closed, it shows only their names. */
export function Drawer({ session }: { session: Session }) {
  const tabs = features.flatMap(({ tab }) => tab ?? []);
  const open = tabs.find(({ id }) => id === drawerTab.value);
  const toggle = (id: string): void => {
    if (id === drawerTab.value) drawerTab.value = null;
    else openDrawer(id);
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
      data-open={open !== undefined}
      style={open ? { height: `${share.value}%` } : undefined}
      onKeyDown={(event) => open && handleKeyOutsideFields(event, PAGE_KEYS, { close })}
    >
      {open && <DrawerResizer share={share} />}
      <div class="drawer-tabs">
        {tabs.map((tab) => (
          <button key={tab.id} type="button" aria-expanded={tab === open} onClick={() => toggle(tab.id)}>
            {tab.label}
          </button>
        ))}
        <span class="spacer" />
        <ColourControl session={session} />
        {open && <IconButton icon="close" label="Close the drawer" shortcut="Esc" onClick={close} />}
      </div>
      {open && (
        <section class="drawer-body" aria-label={open.label}>
          <open.View session={session} />
        </section>
      )}
    </div>
  );
}
