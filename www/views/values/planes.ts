import type { Axes } from './axes';

/** One channel's values, row by row, with the range of the finite ones. */
export interface Plane {
  channel: number;
  width: number;
  height: number;
  values: Float64Array;
  least: number;
  greatest: number;
}

const NOT_FINITE = [230, 40, 50];

/** Splits a box of values, with these counts on each axis, into its channels. They are numbered from `first`. */
export function planesOf(
  box: Float64Array,
  counts: number[],
  axes: Axes,
  channels: number,
  first: number,
): Plane[] {
  const stride = (axis: number): number => counts.slice(axis + 1).reduce((all, count) => all * count, 1);
  const [height, width] = [counts[axes.rows], counts[axes.columns]];
  const [down, across, deep] = [axes.rows, axes.columns, channels].map(stride);
  return Array.from({ length: counts[channels] ?? 1 }, (_, channel) => {
    const values = new Float64Array(width * height);
    let [least, greatest] = [Infinity, -Infinity];
    for (let at = 0; at < values.length; at++) {
      const value = box[channel * deep + Math.floor(at / width) * down + (at % width) * across];
      values[at] = value;
      if (!Number.isFinite(value)) continue;
      least = Math.min(least, value);
      greatest = Math.max(greatest, value);
    }
    return { channel: first + channel, width, height, values, least, greatest };
  });
}

/** From black to white over the plane's range. NaN and infinity are red. */
export function paintPlane({ width, height, values, least, greatest }: Plane): ImageData {
  const image = new ImageData(width, height);
  values.forEach((value, at) => {
    image.data.fill((255 * (value - least)) / (greatest - least), 4 * at, 4 * at + 3);
    image.data[4 * at + 3] = 255;
    if (!Number.isFinite(value)) image.data.set(NOT_FINITE, 4 * at);
  });
  return image;
}
