import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../lib/shell.js';

const COMMAND = join(root, 'target/release/fuselens');
const DEVICES = ['cpu', 'xnnpack', 'gpu', 'micro', 'onert'];

/** Node cannot ask for a child's peak memory, so the system's `time` does. */
const TIME =
  process.platform === 'darwin'
    ? { flag: '-l', peak: /(\d+) +maximum resident set size/, unitsInMb: 2 ** 20 }
    : { flag: '-v', peak: /Maximum resident set size \(kbytes\): (\d+)/, unitsInMb: 2 ** 10 };

/**
 * @param {string} model
 * @param {string} out
 */
const optimize = (model, out) => [COMMAND, 'optimize', model, '-o', out];

/**
 * One run of `fuselens optimize`, with the default passes and their checks.
 * @param {string} model
 * @param {string} folder For the result, which is deleted again.
 */
export function timeOptimize(model, folder) {
  const out = join(folder, 'optimized');
  const start = performance.now();
  try {
    const { peakMb } = measured(optimize(model, out), 'ignore');
    return { optimizeMs: performance.now() - start, optimizeMb: peakMb };
  } finally {
    rmSync(out, { force: true });
  }
}

/**
 * The median time of the runs after the first, and the peak memory of them all.
 * @param {string} model
 * @param {number[][]} shapes Of its inputs.
 * @param {number} repeats
 */
export function timeRun(model, shapes, repeats) {
  const { stdout, peakMb } = measured([
    COMMAND,
    'run',
    ...sized(model, shapes),
    `--repeat=${repeats}`,
    '--json',
  ]);
  const { stopped, time } = JSON.parse(stdout);
  if (stopped) throw new Error(`fuselens run stopped: ${stopped}`);
  return { runMs: Number(time.median_ms), runMb: peakMb };
}

/**
 * @param {string} model
 * @param {number[][]} shapes Of its inputs.
 * @returns {{ cost: { peak_activation_bytes: number | string | null }, subgraphs: {
 *   inputs: number[],
 *   operators: { op: string, inputs: number[], outputs: number[] }[],
 *   tensors: { dtype: string, shape: number[] | null }[] }[] }}
 */
export function inspect(model, shapes) {
  return JSON.parse(measured([COMMAND, 'inspect', ...sized(model, shapes), '--json']).stdout);
}

/** @type {(model: string, shapes: number[][]) => string[]} */
const sized = (model, shapes) => [
  model,
  ...shapes.map((shape, at) => `--input=#${at}=${shape.join('x') || '[]'}`),
];

/**
 * What a command prints, and its peak resident size.
 * @param {string[]} command
 * @param {'pipe' | 'ignore'} printed
 */
function measured(command, printed = 'pipe') {
  const { error, status, stdout, stderr } = spawnSync('/usr/bin/time', [TIME.flag, ...command], {
    encoding: 'utf8',
    stdio: ['ignore', printed, 'pipe'],
    maxBuffer: Infinity,
    env: { ...process.env, LC_ALL: 'C' },
  });
  if (error) throw new Error(`/usr/bin/time, from the package "time", could not run: ${error.message}`);
  if (status !== 0) throw new Error(`fuselens ${command[1]} failed: ${stderr.split('\n')[0]}`);
  return { stdout, peakMb: Number(TIME.peak.exec(stderr)?.[1]) / TIME.unitsInMb };
}

/**
 * The processor's milliseconds for one such run, on which other programs have little effect.
 * @param {string} model
 * @param {string} folder For the result, which is deleted again.
 */
export function cpuOfOptimize(model, folder) {
  const out = join(folder, 'optimized');
  try {
    return cpuOf(optimize(model, out));
  } finally {
    rmSync(out, { force: true });
  }
}

/**
 * The processor's milliseconds for `inspect`, for `fit` with every device, and for `fit` with the slowest one.
 * @param {string} model
 */
export function cpuOfFit(model) {
  const fits = DEVICES.map((device) => cpuOf([COMMAND, 'fit', model, '--device', device]));
  return {
    inspectMs: cpuOf([COMMAND, 'inspect', model]),
    fitMs: cpuOf([COMMAND, 'fit', model]),
    fitOneMs: Math.max(...fits),
  };
}

/** @param {string[]} command */
function cpuOf(command) {
  // The shell's `time` counts milliseconds, and the system's only hundredths of a second.
  const { status, stderr } = spawnSync('bash', ['-c', 'time "$@"', 'bash', ...command], {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, LC_ALL: 'C', TIMEFORMAT: 'user %3U system %3S' },
  });
  const times = /user (\S+) system (\S+)\s*$/.exec(stderr);
  if (status !== 0 || !times) throw new Error(`fuselens ${command[1]} failed: ${stderr?.split('\n')[0]}`);
  return 1000 * (Number(times[1]) + Number(times[2]));
}
