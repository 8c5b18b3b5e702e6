import type { CostSheet } from '../../lib';
import { isCounted, MEASURES, type Measure } from './measures';
import type { Sorting } from './state';

/** The table's operators or its types, read alike. */
export interface Rows {
  count: number;
  /** An operator's place in the order, or how many there are of a type. */
  order(row: number): number;
  /** An operator's index, as elsewhere on the page, or that count. */
  label(row: number): number;
  title(row: number): string;
  isLeftOut(row: number): boolean;
  /** An index into the figures and the numbers. */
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

/** NaN if it is unknown or not counted. */
export function numberOf(sheet: CostSheet, rows: Rows, row: number, measure: Measure): number {
  return isCounted(measure, rows.isLeftOut(row)) ? sheet.numbers[rows.cell(row, measure)] : Number.NaN;
}

/** What is unknown may be the largest, so it sorts as that. */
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
