// The Cost tab's choices, which last while the tab is closed.

import { signal } from '@preact/signals';
import { perSession } from '../../state/perSession';
import { MACS, type Measure } from './measures';

export type CostView = 'operators' | 'types' | 'memory';

export interface Sorting {
  /** `order` sorts operators by when they run, and types by their count. */
  by: Measure | 'order' | 'title';
  isDescending: boolean;
}

export const costView = signal<CostView>('operators');
export const sorting = signal<Sorting>({ by: MACS, isDescending: true });

/** The user's numbers for symbols, by name. */
export type SymbolValues = Record<string, number>;

export const symbolValuesOf = perSession(() => signal<SymbolValues>({}));
