import type { Session } from '../../state/session';
import type { Loader } from '../../ui/Lazy';

export interface Tab {
  label: string;
  load: Loader<{ session: Session }>;
}

/** What the drawer below the graph can show. */
export const TABS = {
  overview: { label: 'Overview', load: () => import('../../features/overview/OverviewTab') },
  cost: { label: 'Cost', load: () => import('../../features/cost/CostTab') },
  weights: { label: 'Weights', load: () => import('../../features/weights/WeightsTab') },
  cut: { label: 'Cut', load: () => import('../../features/cut/CutTab') },
} satisfies Record<string, Tab>;

export type TabName = keyof typeof TABS;
