import type { Axes } from './axes';

/** A part of a tensor that can be exported. */
export interface Part {
  /** The key stays the same while the cursor moves. */
  key: string;
  label: string;
  /** On each axis, the one index that it takes, or null for all. */
  indices: (number | null)[];
}

/** The parts on offer: the whole tensor, the channel through the cursor on each axis, and the plane in the grid. */
export function partsOf(shape: number[], axes: Axes, cursor: number[]): Part[] {
  const part = (key: string, name: string, isFixed: (axis: number) => boolean): Part => {
    const indices = cursor.map((index, axis) => (isFixed(axis) ? index : null));
    return { key, label: `${name} [${sliceOf(indices)}]`, indices };
  };
  const long = shape.flatMap((size, axis) => (size > 1 ? [axis] : []));
  const isOffGrid = (axis: number): boolean => axis !== axes.rows && axis !== axes.columns;
  const channels = long.length > 1 ? long : [];
  return [
    { key: 'whole', label: 'Whole tensor', indices: [] },
    ...channels.map((axis) => part(`axis ${axis}`, 'Channel', (other) => other === axis)),
    ...(long.filter(isOffGrid).length > 1 ? [part('plane', 'Plane', isOffGrid)] : []),
  ];
}

/** The indices as NumPy writes them between brackets. */
export function sliceOf(indices: Part['indices']): string {
  return indices.map((index) => index ?? ':').join(', ');
}

/** The indices for a file's name, such as `.axis0-5`. */
export function suffixOf(indices: Part['indices']): string {
  return indices.map((index, axis) => (index === null ? '' : `.axis${axis}-${index}`)).join('');
}
