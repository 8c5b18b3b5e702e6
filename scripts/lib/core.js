// The Rust core as wasm: building it into `www/wasm`, and calling it from Node.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { output, root, run, runInBackground, stop } from './shell.js';
import { AS_TOOL, TOOLS, WASM_TARGET } from './toolchain.js';

const OUT = join(root, 'www/wasm');
const CORE = ['--lib', '--profile', 'web', '--target', WASM_TARGET];
const BINDGEN = [
  ...['--package', 'fuselens-bindgen', '--example', 'bindgen', '--profile', 'bindgen'],
  ...['--target-dir', join(TOOLS, 'bindgen')],
];

/**
 * Much of compiling the core uses one processor, so other work should go on beside it. `buildCore` then waits on
 * Cargo's lock, and shows any error by compiling what failed again.
 */
export function startCompilingCore() {
  runInBackground('cargo', ['build', ...CORE]);
}

export function buildCore() {
  runInBackground('cargo', ['build', ...BINDGEN], AS_TOOL);
  run('cargo', ['build', ...CORE]);
  const metadata = output('cargo', ['metadata', '--no-deps', '--format-version', '1']);
  const { target_directory: target } = JSON.parse(metadata ?? stop('cargo metadata failed.'));
  run('cargo', ['run', ...BINDGEN, '--', join(target, WASM_TARGET, 'web/fuselens.wasm'), OUT], AS_TOOL);
}

/**
 * The built core. Its `assemble` turns the text notation of `src/graph/notation` into a model file.
 * @returns {Promise<{ assemble: (text: string) => Uint8Array }>}
 */
export async function loadCore() {
  const core = await import(pathToFileURL(join(OUT, 'fuselens.js')).href);
  core.initSync({ module: readFileSync(join(OUT, 'fuselens_bg.wasm')) });
  return core;
}
