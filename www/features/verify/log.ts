// What LiteRT.js prints, which says more than what it throws.
import type { Outcome } from './outcome';

/** It is printed as an error, and is none. The operators follow, one a line. */
const LEFT_TO_CPU = 'Following operations are not supported by GPU delegate';

/** A failed run throws nothing, and leaves whatever was in memory as its outputs. */
export function errorsIn(log: readonly string[]): string[] {
  return log.filter((line) => line.startsWith('ERROR') && !line.includes(LEFT_TO_CPU));
}

/** The kinds of operator that the GPU refused. */
export function leftToCpu(log: readonly string[]): string[] {
  const start = log.findIndex((line) => line.includes(LEFT_TO_CPU));
  const lines = start < 0 ? [] : log.slice(start + 1);
  const end = lines.findIndex((line) => line.includes('will run on the'));
  const names = lines
    .slice(0, Math.max(end, 0))
    .flatMap((line) => /^(?:CUSTOM )?([A-Z]\w+): /.exec(line)?.[1] ?? []);
  return [...new Set(names)];
}

/** What LiteRT.js lacks, by a sign of that in the log. */
const LACKS: [RegExp, string][] = [
  [/unresolved custom op: (.*)\.$/m, 'LiteRT.js has no kernel for the custom operator $1'],
  [/Didn't find op for builtin opcode '(.*?)'/, 'LiteRT.js has no kernel for $1, or none for its version'],
  [
    /Variable tensors not yet supported/,
    'LiteRT.js has no variable tensors, in which a fused LSTM or RNN keeps its state',
  ],
  [/Select TensorFlow op/, 'LiteRT.js has no Flex operators, which are TensorFlow’s'],
  [
    /out of memory|\bOOM\b|enlarge memory|allocation failed|bad_alloc/i,
    'the model is too large for the 2 GB of memory of LiteRT.js',
  ],
  [
    /Custom allocation is too small/,
    'an output is larger than the room that LiteRT.js needs to be given for it beforehand',
  ],
  [
    /WebGPU[\s\S]*only supports static-sized tensors/,
    'the GPU takes no model with a tensor that is sized during the run',
  ],
];

/** Tells what LiteRT.js lacks from what is wrong with the model. */
export function failureOf(log: readonly string[], thrown: string): Outcome {
  const all = [...log, thrown].join('\n');
  for (const [sign, cause] of LACKS) {
    const found = sign.exec(all);
    if (found) return { kind: 'refused', cause: cause.replace('$1', () => found[1]) };
  }
  const hasAborted = /^Aborted\(|^unreachable|out of bounds memory|memory access out of bounds/.test(thrown);
  const clauses = [...errorsIn(log), ...(hasAborted ? ['LiteRT aborted'] : thrown.split('\n'))]
    .map((line) => line.replace(/^[└ ]*(ERROR: *(\[.*?\]|\S+\/)?)? *|\.? *$/g, ''))
    .filter(Boolean);
  // The first two give the cause and the operator. Later ones only pass the failure on.
  return { kind: 'failed', cause: [...new Set(clauses)].slice(0, 2).join('. ') || 'LiteRT gives no reason' };
}
