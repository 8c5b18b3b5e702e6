import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buildCore, loadCore } from './core.js';
import { buildLibrary } from './library.js';
import { crateLicenses } from './licenses.js';
import { root, stop } from './shell.js';
import { ensurePackages, ensureRust } from './toolchain.js';

/** Installs what is missing, and writes the static site to `dist/` and the npm package's library to `library/`. */
export async function buildSite() {
  ensureRust();
  ensurePackages();
  buildCore();
  await assembleSamples();
  writeFileSync(join(root, 'target/public/crate-licenses.txt'), crateLicenses());
  const { build } = await import('vite');
  await build({ root });
  await buildLibrary();
}

async function assembleSamples() {
  const { assemble } = await loadCore();
  const [source, out] = [join(root, 'www/samples'), join(root, 'target/public/samples')];
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  for (const name of readdirSync(source).filter((name) => name.endsWith('.graph'))) {
    try {
      const model = assemble(readFileSync(join(source, name), 'utf8'));
      writeFileSync(join(out, `${basename(name, '.graph')}.tflite`), model);
    } catch (error) {
      stop(`${join(source, name)}: ${error}`);
    }
  }
}
