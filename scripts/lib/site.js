import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nameBySimilarity } from './function-order.js';
import { root, run, runInBackground } from './shell.js';
import { ensureToolchain, WASM_TARGET } from './toolchain.js';

/** @typedef {{ quick: boolean }} Options A quick build is not made small. */

/**
 * Compiling the core keeps one processor busy for minutes, so other work should go on beside it.
 * `buildSite` waits for it on Cargo's lock, and shows its errors by compiling what failed again.
 * @param {Options} options
 */
export function startCompilingCore({ quick }) {
  runInBackground('cargo', ['build', '--lib', '--target', WASM_TARGET, ...profile(quick)]);
}

/**
 * Writes the static site to `dist/`.
 * @param {Options} options
 */
export async function buildSite(options) {
  ensureToolchain();
  startCompilingCore(options);
  assembleSamples();
  const output = ['--target', 'web', '--out-dir', 'www/wasm', '--no-pack', '--no-opt'];
  run('wasm-pack', ['build', ...output, ...profile(options.quick)]);
  if (!options.quick) arrangeForGzip(join(root, 'www/wasm/fuselens_bg.wasm'));
  const { build } = await import('vite');
  await build({ root });
}

/** @param {boolean} quick */
function profile(quick) {
  return quick ? ['--release'] : ['--profile', 'web'];
}

/**
 * `wasm-opt` only moves the functions. Its `-O` gives a smaller file that compresses worse, and is no faster.
 * @param {string} file
 */
function arrangeForGzip(file) {
  writeFileSync(file, nameBySimilarity(readFileSync(file)));
  const passes = ['--reorder-functions-by-name', '--strip-debug', '--strip-producers'];
  run(process.execPath, ['node_modules/binaryen/bin/wasm-opt', file, ...passes, '--output', file]);
}

function assembleSamples() {
  const graphs = readdirSync(join(root, 'www/samples')).filter((name) => name.endsWith('.graph'));
  const out = join(root, 'target/public/samples');
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  run('cargo', ['run', '--example', 'assemble', '--', ...graphs.map((name) => `www/samples/${name}`), out]);
}
