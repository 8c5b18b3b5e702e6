import { signal } from '@preact/signals';
import type { ComponentChild } from 'preact';
import type { Tint } from '../canvas/tint';

/** In a narrower window the sidebar covers the graph, so it starts closed. The width matches workspace.css. */
export const WIDE = '(min-width: 860px)';
const wide = matchMedia(WIDE);
export const isWide = wide.matches;

export const isSidebarOpen = signal(isWide);
// A window that is narrowed, or a tablet that is turned, must not end with its graph covered.
let wasOpenWhileWide = true;
wide.addEventListener('change', ({ matches }) => {
  if (!matches) wasOpenWhileWide = isSidebarOpen.value;
  isSidebarOpen.value = matches && (wasOpenWhileWide || isSidebarOpen.value);
});
export const isDetailsOpen = signal(false);

/** The id of the open tab. */
export const drawerTab = signal<string | null>(null);

export function openDrawer(tab: string): void {
  drawerTab.value = tab;
  // In a narrow window the details would leave the drawer little room.
  if (!matchMedia(WIDE).matches) isDetailsOpen.value = false;
}

/** The id of the view that the Run tab shows. Null stands for the inputs and outputs. */
export const runView = signal<string | null>(null);

export function openRunView(view: string | null): void {
  runView.value = view;
  openDrawer('run');
}

/** The id of the `Colouring` that the user chose. Null stands for the operators' categories. */
export const colouredBy = signal<string | null>(null);

/** Colours the graph in place of the operators' categories. */
export const graphTint = signal<Tint | null>(null);

/** The id of the list in the sidebar. Null stands for the first list. */
export const sidebarList = signal<string | null>(null);

/** A panel that takes the sidebar's place, for as long as its owner, a model or a comparison, is on screen. */
export const sidebarOverlay = signal<{ owner: object; panel: ComponentChild } | null>(null);

export function sidebarOverlayOf(owner: object): ComponentChild {
  return sidebarOverlay.value?.owner === owner ? sidebarOverlay.value.panel : null;
}

/** The pass whose explanation is open. */
export const explainedPass = signal<string | null>(null);
