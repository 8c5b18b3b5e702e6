import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.js';
import { ensureToolchain } from './toolchain.js';

/**
 * Writes the static site to `dist/`.
 * @param {{ quick: boolean }} options A quick build skips whole-program optimization and `wasm-opt`.
 */
export async function buildSite({ quick }) {
  ensureToolchain();
  const profile = quick ? ['--release', '--no-opt'] : ['--profile', 'web'];
  run('wasm-pack', ['build', '--target', 'web', '--out-dir', 'www/wasm', '--no-pack', ...profile]);
  assembleSamples();
  const { build } = await import('vite');
  await build({ root });
}

function assembleSamples() {
  const graphs = readdirSync(join(root, 'www/samples')).filter((name) => name.endsWith('.graph'));
  const out = join(root, 'target/public/samples');
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  run('cargo', ['run', '--example', 'assemble', '--', ...graphs.map((name) => `www/samples/${name}`), out]);
}
