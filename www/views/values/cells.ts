import type { Statistics, ValueWindow } from '../../lib';
import { rounded } from './text';

export interface Cell {
  text: string;
  number: number;
}

export interface CellStyle {
  /** The cell's width, in pixels. */
  width: number;
  isText: boolean;
  label(cell: Cell): string;
  /** The least and the greatest of the whole tensor, if they are known. */
  range?: number[];
}

/** The width of a character in the grid's font, in pixels. */
export const CHARACTER_WIDTH = 6.7;
export const CELL_PADDING = 14;

/** The characters that the longest value of each type takes. Other types take 5. */
const LENGTHS: [RegExp, number][] = [
  [/COMPLEX|STRING/, 26],
  [/INT64/, 20],
  [/INT32/, 11],
  [/FLOAT/, 10],
  [/INT16/, 6],
];

export function cellStyle(dtype: string, isDequantized: boolean, statistics?: Statistics): CellStyle {
  const shown = isDequantized ? 'FLOAT32' : dtype;
  const length = LENGTHS.find(([pattern]) => pattern.test(shown))?.[1] ?? 5;
  const range = [statistics?.min, statistics?.max].map(Number);
  return {
    width: Math.ceil(length * CHARACTER_WIDTH + CELL_PADDING),
    isText: dtype === 'STRING',
    label: shown.includes('FLOAT') ? ({ number }) => rounded(number) : ({ text }) => text,
    range: range.every(Number.isFinite) ? range : undefined,
  };
}

/** The cell at an index, or undefined if that lies outside the fetched window. */
export function cellAt({ starts, counts, texts, numbers }: ValueWindow, index: number[]): Cell | undefined {
  let at = 0;
  for (const [axis, start] of starts.entries()) {
    if (index[axis] < start || index[axis] >= start + counts[axis]) return undefined;
    at = at * counts[axis] + index[axis] - start;
  }
  return { text: texts[at], number: numbers[at] };
}

/**
 * Makes the function that gives a value's tint, from -1 to 1. If no value is negative, tints span the values'
 * range.
 */
export function tinter(numbers: number[]): (number: number) => number {
  const finite = numbers.filter(Number.isFinite);
  const [least, greatest] = [Math.min(...finite), Math.max(...finite)];
  if (least >= 0) return (number) => (number - least) / (greatest - least) || 0;
  // Weights crowd around 0, and the square root spreads them out.
  return (number) => Math.sign(number) * Math.sqrt(Math.abs(number) / Math.max(-least, greatest));
}
