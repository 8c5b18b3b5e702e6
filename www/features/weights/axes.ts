/** Which axes the grid shows. Where a tensor has too few, the rest lie beyond its shape, and have one index. */
export interface Axes {
  rows: number;
  columns: number;
}

/** The two longest, in their own order. A vector runs down. */
export function defaultAxes(shape: number[]): Axes {
  const [longest = 0, second = 1] = shape.map((_, axis) => axis).sort((a, b) => shape[b] - shape[a] || b - a);
  const isVector = (shape[second] ?? 1) === 1;
  return isVector || longest < second
    ? { rows: longest, columns: second }
    : { rows: second, columns: longest };
}

/** Choosing the other direction's axis swaps the two. */
export function withAxis(axes: Axes, direction: keyof Axes, axis: number): Axes {
  const isTaken = axes[direction === 'rows' ? 'columns' : 'rows'] === axis;
  return isTaken ? { rows: axes.columns, columns: axes.rows } : { ...axes, [direction]: axis };
}

/** `others`, with another number on each of the grid's axes. */
export function onAxes(others: number[], axes: Axes, row: number, column: number): number[] {
  return others.map((other, axis) => (axis === axes.rows ? row : axis === axes.columns ? column : other));
}
