/** The two axes that the grid shows. For a scalar or a vector, an axis may lie past its shape, and then has size 1. */
export interface Axes {
  rows: number;
  columns: number;
}

/** The two longest axes, in their own order. A vector runs downwards. */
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

/** A copy of `others`, with `row` and `column` on the grid's two axes. */
export function onAxes(others: number[], axes: Axes, row: number, column: number): number[] {
  return others.map((other, axis) => (axis === axes.rows ? row : axis === axes.columns ? column : other));
}

/** The height and width of a feature map. Square last axes are taken for a map that has its channels first. */
export function mapAxes(shape: number[]): Axes {
  if (shape.length !== 4) return defaultAxes(shape);
  const [, first, second, third] = shape;
  const isChannelsFirst =
    first !== second && (second === third || (first <= 3 && third > 4 && first < second));
  const axes = isChannelsFirst ? { rows: 2, columns: 3 } : { rows: 1, columns: 2 };
  return isPlane(shape, axes) ? axes : defaultAxes(shape);
}

export function isPlane(shape: number[], { rows, columns }: Axes): boolean {
  return shape[rows] > 1 && shape[columns] > 1;
}

/** The axis along which planes are shown side by side: the last of the other axes that is longer than 1, or -1. */
export function channelAxis(shape: number[], { rows, columns }: Axes): number {
  const others = shape.map((size, axis) => size > 1 && axis !== rows && axis !== columns);
  return others.lastIndexOf(true);
}
