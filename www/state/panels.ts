import { signal } from '@preact/signals';
import type { TabName } from '../app/workspace/tabs';
import type { Tint } from '../canvas/tint';

/** Narrower than this, the sidebar covers the graph, so it starts closed. Matches workspace.css. */
export const WIDE = '(min-width: 860px)';
export const isWide = matchMedia(WIDE).matches;

export const isSidebarOpen = signal(isWide);
export const isDetailsOpen = signal(false);

export const drawerTab = signal<TabName | null>(null);

export function openDrawer(tab: TabName): void {
  drawerTab.value = tab;
  // Here the details would leave the drawer little room.
  if (!matchMedia(WIDE).matches) isDetailsOpen.value = false;
}

export const graphTint = signal<Tint | null>(null);

export type SidebarList = 'steps' | 'blocked' | 'problems';

export const sidebarList = signal<SidebarList>('steps');

/** The pass whose sentence and picture are open. */
export const explainedPass = signal<string | null>(null);
