import type { Format } from '../wasm/fuselens';

export const FORMAT_NAMES: Record<Format, string> = { tflite: 'TFLite', circle: 'Circle' };

const numbers = new Intl.NumberFormat('en');

export function grouped(number: number): string {
  return numbers.format(number);
}

/** `1 step`, `1,024 steps`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The core's messages start in lower case, so that the command can put words before them. */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');
}
