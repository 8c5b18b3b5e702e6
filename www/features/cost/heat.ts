import { subjectKind } from '../../canvas/picture';
import type { Tint } from '../../canvas/tint';
import type { CostSheet, Scene } from '../../lib';
import { formatMetric } from '../../ui/text';
import { LIVE, type Measure } from './measures';
import { numberOf, operatorRows } from './rows';

/** Heat levels 2 to 5 start at these shares of the costliest card's value. Level 1 is any smaller value above 0. */
export const SHARES = [1 / 100, 1 / 10, 1 / 3, 2 / 3];

/** A heat level and a label for each card of an operator or a closed group, and the largest value of any. Only the pane after the step gets them. */
export function heatOf(sheet: CostSheet, scene: Scene, measure: Measure): Tint & { largest: number } {
  const rows = operatorRows(sheet);
  const values = { node: new Map<number, number>(), group: new Map<number, number>() };
  const partial = { node: new Set<number>(), group: new Set<number>() };
  let largest = 0;
  for (const [row, id] of sheet.table.ids.entries()) {
    const group = scene.hidingGroups[id] ?? -1;
    const [kind, card] = group < 0 ? (['node', id] as const) : (['group', group] as const);
    const [number, known] = [numberOf(sheet, rows, row, measure), values[kind].get(card) ?? 0];
    if (Number.isNaN(number)) partial[kind].add(card);
    const value = measure === LIVE ? Math.max(known, number || 0) : known + (number || 0);
    values[kind].set(card, value);
    largest = Math.max(largest, value);
  }
  const of: Tint['of'] = (sceneKind, id, side) => {
    if (side === 'before') return undefined;
    const kind = subjectKind(sceneKind);
    const value = kind === 'tensor' ? undefined : values[kind].get(id);
    if (kind === 'tensor' || value === undefined) return undefined;
    const isPartial = partial[kind].has(id);
    if (value === 0) return { name: 'heat-0', label: isPartial ? '?' : '' };
    const level = 1 + SHARES.filter((share) => value >= share * largest).length;
    return { name: `heat-${level}`, label: (isPartial ? '≥ ' : '') + formatMetric(value, measure) };
  };
  return { of, largest };
}
