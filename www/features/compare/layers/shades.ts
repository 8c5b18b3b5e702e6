// How a ratio of signal to noise is written and coloured.
import type { Shade } from '../../../canvas/tint';

/** The core's ratio for equal values. Its negative is for values with nothing in common. */
export const EXACT = 200;
/** Heat levels 2 to 5 are below these ratios, in decibels. Level 1 is any other error. */
const BOUNDS = [40, 30, 20, 10];

export const LEGEND: Shade[] = ['none', `≥ ${BOUNDS[0]} dB`, ...BOUNDS.map((bound) => `< ${bound}`)].map(
  (label, level) => ({ name: `heat-${level}`, label }),
);

export function levelOf(ratio: number): number {
  return ratio >= EXACT ? 0 : 1 + BOUNDS.filter((bound) => ratio < bound).length;
}

export function decibels(ratio: number): string {
  if (Math.abs(ratio) >= EXACT) return ratio > 0 ? 'exact' : 'no match';
  return `${ratio.toFixed(1).replace('-', '−')} dB`;
}

/** The error's size beside the signal's: `3.2% off`. */
export function asShare(ratio: number): string {
  const percent = Number((100 * 10 ** (-ratio / 20)).toPrecision(2));
  return Math.abs(ratio) >= EXACT ? '' : percent < 0.001 ? 'under 0.001% off' : `${percent}% off`;
}
