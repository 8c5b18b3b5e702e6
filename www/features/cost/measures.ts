import type { Dimension } from '../../lib';
import { formatNumber } from '../../ui/text';

export interface Measure {
  /** The measure's position among a row's cells. */
  cell: number;
  label: string;
  about: string;
  unit?: 'B';
}

export const MEASURES: readonly Measure[] = [
  {
    cell: 0,
    label: 'MACs',
    about: 'Multiply-accumulates of convolutions, matrix products and recurrent layers',
  },
  { cell: 1, label: 'FLOPs', about: 'Two for each MAC' },
  { cell: 2, label: 'Parameters', about: 'Elements of stored weights and biases' },
  { cell: 3, label: 'Stored', about: 'Bytes that the parameters take in the file', unit: 'B' },
  { cell: 4, label: 'Written', about: 'Bytes of the tensors that operators write', unit: 'B' },
  { cell: 5, label: 'Live', about: 'Bytes of all tensors alive at once, without constants', unit: 'B' },
];

export const [MACS, FLOPS, PARAMETERS, STORED, WRITTEN, LIVE] = MEASURES;

/** The measures that can be summed over operators. */
export const SUMS = MEASURES.slice(0, LIVE.cell);

/** `13,570,304`, or an expression. */
export function exact(figure: Dimension, { unit }: Pick<Measure, 'unit'> = {}): string {
  if (typeof figure === 'number') return unit ? `${formatNumber(figure)} ${unit}` : formatNumber(figure);
  return figure ?? 'unknown';
}

/** The MACs and parameters of a custom operator, or of one that calls a subgraph, are not counted. */
export function isCounted(measure: Measure, isLeftOut: boolean): boolean {
  return !isLeftOut || measure.cell > STORED.cell;
}
