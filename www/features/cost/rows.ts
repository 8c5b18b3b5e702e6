import type { CostSheet } from '../../lib';
import { isCounted, MEASURES, type Measure } from './measures';
import type { Sorting } from './state';

/** One interface for the table's two kinds of row: operators, and operator types. */
export interface Rows {
  count: number;
  /** An operator's place in the order, or how many there are of a type. */
  order(row: number): number;
  /** An operator's index, as shown elsewhere on the page, or how many there are of a type. */
  label(row: number): number;
  title(row: number): string;
  isLeftOut(row: number): boolean;
  /** An index into `sheet.table.figures` and `sheet.numbers`. */
  cell(row: number, measure: Measure): number;
}

export function operatorRows({ table: { ids, kinds, types, cells } }: CostSheet): Rows {
  return {
    count: ids.length,
    order: (row) => row,
    label: (row) => ids[row],
    title: (row) => types[kinds[row]].title,
    isLeftOut: (row) => types[kinds[row]].is_left_out,
    cell: (row, measure) => cells[row * MEASURES.length + measure.cell],
  };
}

export function typeRows({ table: { types } }: CostSheet): Rows {
  return {
    count: types.length,
    order: (row) => types[row].count,
    label: (row) => types[row].count,
    title: (row) => types[row].title,
    isLeftOut: (row) => types[row].is_left_out,
    cell: (row, measure) => types[row].cells[measure.cell],
  };
}

/** A cell's value, or NaN if it is unknown or not counted. */
export function numberOf(sheet: CostSheet, rows: Rows, row: number, measure: Measure): number {
  return isCounted(measure, rows.isLeftOut(row)) ? sheet.numbers[rows.cell(row, measure)] : Number.NaN;
}

/** The rows' indices in sorted order. An unknown value sorts as the largest, since it may be. */
export function sorted(sheet: CostSheet, rows: Rows, { by, isDescending }: Sorting): number[] {
  const all = Array.from({ length: rows.count }, (_, row) => row);
  const keys = all.map((row) => {
    if (by === 'order' || by === 'title') return rows[by](row);
    const number = numberOf(sheet, rows, row, by);
    return Number.isNaN(number) ? Number.POSITIVE_INFINITY : number;
  });
  const sign = isDescending ? -1 : 1;
  return all.sort((a, b) => (keys[a] === keys[b] ? 0 : keys[a] < keys[b] ? -sign : sign));
}
