import type { Session } from '../state/session';
import type { Loader } from '../ui/Lazy';

export interface Tab {
  label: string;
  load: Loader<{ session: Session }>;
}

/** What the drawer below the graph can show. */
export const TABS = {} satisfies Record<string, Tab>;

export type TabName = keyof typeof TABS;
