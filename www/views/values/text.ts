import type { Constant } from '../../lib';
import { formatBytes } from '../../ui/text';

export function shapeOf({ shape }: Constant): string {
  return shape.join('×') || 'scalar';
}

export function sizeOf({ bytes }: Constant): string {
  if (bytes === undefined) return 'in another file';
  return bytes < 1000 ? `${bytes} B` : formatBytes(bytes);
}

/** `-0.01235`, `1.235e-7`: at most ten characters, but for the far ends of float64. */
export function rounded(number: number, digits = 4): string {
  if (!Number.isFinite(number)) return Number.isNaN(number) ? 'NaN' : number < 0 ? '-inf' : 'inf';
  const size = Math.abs(number);
  if (size === 0) return '0';
  if (size < 1e-3 || size >= 1e6) return number.toExponential(digits - 1);
  return size >= 10 ** (digits - 1) ? number.toFixed(0) : number.toPrecision(digits);
}

/** Never `0%` or `100%` unless that is exact. */
export function share(part: number, whole: number): string {
  const percent = (100 * part) / whole;
  if (part === 0 || part === whole) return `${part && 100}%`;
  return percent < 0.1 ? '< 0.1%' : percent > 99.9 ? '> 99.9%' : `${percent.toFixed(1)}%`;
}
