import type { DeviceInfo, Format } from '../lib';

export const FORMAT_NAMES: Record<Format, string> = { tflite: 'TFLite', circle: 'Circle' };

/** A device's name outside a sentence: `GPU delegate` for `the GPU delegate`. */
export function deviceLabel({ title }: DeviceInfo): string {
  return title.replace(/^the /, '');
}

const numbers = new Intl.NumberFormat('en');

export function formatNumber(number: number): string {
  return numbers.format(number);
}

/** `646`, `2.3k`, `25k`. */
export function formatCompact(number: number): string {
  return number < 1000 ? String(number) : `${Number((number / 1000).toFixed(number < 9950 ? 1 : 0))}k`;
}

const PREFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];

/** `13.6 M`, `468 kB`, `27`. */
export function formatMetric(number: number, { unit }: { unit?: string } = {}): string {
  if (Number.isNaN(number)) return 'unknown';
  const near = Number(number.toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(Math.max(Math.abs(near), 1)) / 3), PREFIXES.length - 1);
  return `${near / 1000 ** power} ${PREFIXES[power]}${unit ?? ''}`.trimEnd();
}

/** `1 step`, `1,024 steps`. */
export function pluralize(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** `t23` or `op23`, and `1:t23` outside the main subgraph. Search and the command's flags take them. */
export function formatId(kind: 't' | 'op', id: number, subgraph = 0): string {
  return `${subgraph === 0 ? '' : `${subgraph}:`}${kind}${id}`;
}

/** `512 kB`, `1.2 GB`. */
export function formatBytes(bytes: number): string {
  if (bytes < 999_500) return `${Math.round(bytes / 1e3)} kB`;
  return bytes < 999_950_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

/** The core's messages start in lower case, so that the command can put words before them. */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');
}
