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
  const { build } = await import('vite');
  await build({ root });
}
