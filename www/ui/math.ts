export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

/** The first of the items with the least cost. There must be at least one. */
export function minBy<Item>(items: readonly Item[], cost: (item: Item) => number): Item {
  return items.reduce((best, next) => (cost(next) < cost(best) ? next : best));
}

/**
 * Binary search: the last index below `count` at which `holds` is true, or -1. It must be true at every
 * earlier index.
 */
export function lastWhere(count: number, holds: (index: number) => boolean): number {
  let [yes, no] = [-1, count];
  while (no - yes > 1) {
    const middle = (yes + no) >> 1;
    if (holds(middle)) yes = middle;
    else no = middle;
  }
  return yes;
}
