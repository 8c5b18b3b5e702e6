// What the user has chosen in the tab, which lasts while it is closed.
import { type Signal, signal } from '@preact/signals';
import { MACS, type Measure } from './measures';

export type CostView = 'operators' | 'types' | 'memory';

export interface Sorting {
  /** `order` is that of execution, or for types their count. */
  by: Measure | 'order' | 'title';
  isFalling: boolean;
}

export const costView = signal<CostView>('operators');
export const sorting = signal<Sorting>({ by: MACS, isFalling: true });
export const colouredBy = signal<Measure | null>(null);

/** The user's numbers for symbols, by name. */
export type Stated = Record<string, number>;

const statedByModel = new WeakMap<object, Signal<Stated>>();

export function statedFor(session: object): Signal<Stated> {
  const stated = statedByModel.get(session) ?? signal({});
  statedByModel.set(session, stated);
  return stated;
}

/** As the core takes them. */
export function statedArguments(stated: Stated): [string[], Int32Array] {
  return [Object.keys(stated), Int32Array.from(Object.values(stated))];
}
