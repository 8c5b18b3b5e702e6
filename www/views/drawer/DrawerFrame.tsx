import { type Signal, signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { IconButton } from '../../ui/Icon';
import { handleKeyOutsideFields, PAGE_KEYS } from '../../ui/keys';
import { clamp } from '../../ui/math';
import { DrawerResizer } from './DrawerResizer';
import './drawer.css';

/** This height holds a tab's figures and a few rows. A small window gives the drawer less. */
const WANTED_HEIGHT = 420;
const share = signal(clamp((100 * WANTED_HEIGHT) / innerHeight, 50, 68));

/** A tab or a colouring, with what is shown while it is chosen. */
export interface Offer {
  id: string;
  label: string;
  content: ComponentChildren;
}

interface Props {
  tabs: readonly Offer[];
  /** The id of the open tab. */
  openTab: Signal<string | null>;
  onOpen(id: string): void;
  /** What stands beside the tabs' names. */
  children: ComponentChildren;
}

/** The panel below the graph. When closed, it shows only the names of its tabs. */
export function DrawerFrame({ tabs, openTab, onOpen, children }: Props) {
  const open = tabs.find(({ id }) => id === openTab.value);
  const toggle = (id: string): void => {
    if (id === openTab.value) openTab.value = null;
    else onOpen(id);
  };
  const drawer = useRef<HTMLDivElement>(null);
  const close = (): void => {
    drawer.current?.querySelector<HTMLElement>('.drawer-tabs > [aria-expanded=true]')?.focus();
    openTab.value = null;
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
        {children}
        {open && <IconButton icon="close" label="Close the drawer" shortcut="Esc" onClick={close} />}
      </div>
      {open && (
        <section class="drawer-body" aria-label={open.label}>
          {open.content}
        </section>
      )}
    </div>
  );
}
