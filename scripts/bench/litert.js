// LiteRT's own kernels, from its Python package.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { attempt, output, root, stop } from '../lib/shell.js';
import { TOOLS } from '../lib/toolchain.js';

/** A Python that has LiteRT: the one that LITERT_PYTHON names, or else that of a virtual environment among the tools. */
export function ensureLiteRt() {
  const environment = join(TOOLS, 'litert');
  const python = process.env.LITERT_PYTHON ?? join(environment, 'bin/python');
  const requirements = join(root, 'scripts/bench/requirements.txt');
  const isReady =
    output(python, ['-c', 'import ai_edge_litert']) !== null ||
    (!process.env.LITERT_PYTHON &&
      attempt('python3', ['-m', 'venv', environment]) &&
      attempt(python, ['-m', 'pip', 'install', '--quiet', '--requirement', requirements]));
  return isReady
    ? python
    : stop(
        'Timing runs needs LiteRT. Install Python with venv, or name one that has ai-edge-litert in LITERT_PYTHON.',
      );
}

/**
 * The median time of the runs after the first, and the shape of each input.
 * @param {string} python
 * @param {string} model
 * @param {number} repeats
 * @returns {{ median_ms: number, shapes: number[][] }}
 */
export function timeLiteRt(python, model, repeats) {
  const script = join(root, 'scripts/bench/time_litert.py');
  const { status, stdout, stderr } = spawnSync(python, [script, model, String(repeats)], {
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`LiteRT failed: ${stderr.trim().split('\n').at(-1)}`);
  return JSON.parse(stdout);
}
