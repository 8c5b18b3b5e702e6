import type { Effect, Fit } from '../../lib';
import type { IconName } from '../../ui/Icon';

export type Outcome = Effect | 'stranded' | 'device';

/** What becomes of an operator, in the few words that fit on its card. */
export const OUTCOMES: Record<Outcome, string> = {
  fails: 'refused',
  wrong: 'wrong result',
  unregistered: 'needs a kernel',
  left: 'left to the CPU',
  unknown: 'unknown',
  defect: 'defect',
  stranded: 'stranded',
  device: 'on the device',
};

export const STRANDED = 'The device takes such an operator, but leaves it to the CPU with those around it.';

/** The name of an outcome's colour: see shades.css. */
export function shadeName(outcome: Outcome): 'device' | 'stranded' | 'unknown' | 'refused' {
  if (outcome === 'defect') return 'device';
  return outcome === 'device' || outcome === 'stranded' || outcome === 'unknown' ? outcome : 'refused';
}

export function iconOf({ whole, loads, causes }: Fit): IconName {
  if (whole) return 'tick';
  return loads && !causes.some(({ effect }) => effect === 'wrong') ? 'warning' : 'error';
}

/** Never 100% or 0% for a share that is not. */
export function formatShare(share: number): string {
  const isExact = share === 0 || share === 1;
  return `${isExact ? 100 * share : Math.min(Math.max(100 * share, 0.1), 99.9).toFixed(1)}%`;
}

/** `a, b, c and 4 more`. */
export function someOf(items: Iterable<string>, most = 3): string {
  const all = [...new Set(items)].filter(Boolean);
  return all.slice(0, most).join(', ') + (all.length > most ? ` and ${all.length - most} more` : '');
}
