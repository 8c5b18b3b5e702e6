import type { Dimension, Savings } from '../../lib';
import type { Session } from '../../state/session';
import { formatMetric, formatNumber } from '../../ui/text';
import './savings.css';

/** A sum of dimensions: the total of the plain numbers, and how many times each expression occurs. */
interface Sum {
  number: number;
  expressions: Map<string, number>;
}

/** Keeps a number on one line with its unit. */
const unbroken = (text: string): string => text.replace(' ', '\u00a0');

const WORDS: [keyof Savings, (amount: number) => string, string][] = [
  ['operators', (amount) => plural(formatNumber(amount), amount, 'operator'), 'operators'],
  ['macs', (amount) => plural(unbroken(formatMetric(amount)), amount, 'MAC'), 'MACs'],
  ['parameters', (amount) => plural(unbroken(formatMetric(amount)), amount, 'parameter'), 'parameters'],
  ['written_bytes', (amount) => `${unbroken(formatMetric(amount, { unit: 'B' }))} written`, 'bytes written'],
];

/** What the steps from `first` to `last` saved together. */
export function StepSavings({ session, first, last }: { session: Session; first: number; last: number }) {
  const steps = session.search.value.steps.value.slice(first - 1, last);
  const [saved, added, unknown]: string[][] = [[], [], []];
  for (const [key, phrase, noun] of WORDS) {
    const sum = sumOf(steps.map((step) => step.saved[key]));
    if (!sum) unknown.push(noun);
    else if (sum.expressions.size > 0) saved.push(`${spelled(sum)} ${noun}`);
    else if (sum.number !== 0) (sum.number > 0 ? saved : added).push(phrase(Math.abs(sum.number)));
  }
  const parts = [
    saved.length > 0 && `Saves ${saved.join(', ')}.`,
    added.length > 0 && `Adds ${added.join(', ')}.`,
    unknown.length > 0 && `The change in ${unknown.join(' and ')} is unknown.`,
  ];
  const text = parts.filter(Boolean).join(' ') || 'Costs the same.';
  return (
    <p class="saved" title={text}>
      {text}
    </p>
  );
}

function sumOf(amounts: Dimension[]): Sum | null {
  const sum: Sum = { number: 0, expressions: new Map() };
  for (const amount of amounts) {
    if (typeof amount === 'number') sum.number += amount;
    else if (typeof amount === 'string') sum.expressions.set(amount, (sum.expressions.get(amount) ?? 0) + 1);
    else return null;
  }
  return sum;
}

function spelled({ number, expressions }: Sum): string {
  const terms = Array.from(expressions, ([text, times]) => (times > 1 ? `${times} * (${text})` : text));
  return [...terms, ...(number === 0 ? [] : [number])].join(' + ').replaceAll('+ -', '- ');
}

function plural(text: string, amount: number, noun: string): string {
  return `${text} ${noun}${amount === 1 ? '' : 's'}`;
}
