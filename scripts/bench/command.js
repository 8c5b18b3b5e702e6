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
  const { error, status, stderr } = spawnSync('/usr/bin/time', [TIME.flag, ...optimize(model, out)], {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, LC_ALL: 'C' },
  });
  const optimizeMs = performance.now() - start;
  rmSync(out, { force: true });
  if (error) throw new Error(`/usr/bin/time, from the package "time", could not run: ${error.message}`);
  if (status !== 0) throw new Error(`fuselens optimize failed: ${stderr.split('\n')[0]}`);
  return { optimizeMs, optimizeMb: Number(TIME.peak.exec(stderr)?.[1]) / TIME.unitsInMb };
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
