// What the user has chosen in the tab, which lasts while it is closed.

import { signal } from '@preact/signals';
import { perSession } from '../../state/perSession';
import { MACS, type Measure } from './measures';

export type CostView = 'operators' | 'types' | 'memory';

export interface Sorting {
  /** `order` is that of execution, or for types their count. */
  by: Measure | 'order' | 'title';
  isDescending: boolean;
}

export const costView = signal<CostView>('operators');
export const sorting = signal<Sorting>({ by: MACS, isDescending: true });
export const colouredBy = signal<Measure | null>(null);

/** The user's numbers for symbols, by name. */
export type SymbolValues = Record<string, number>;

export const symbolValuesOf = perSession(() => signal<SymbolValues>({}));

/** As the core takes them. */
export function symbolArguments(symbols: SymbolValues): [string[], Int32Array] {
  return [Object.keys(symbols), Int32Array.from(Object.values(symbols))];
}
