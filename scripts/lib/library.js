// Builds the npm package's library from `www/lib` into `library/`, as plain modules that any bundler can take.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root, stop } from './shell.js';

const OUT = join(root, 'library');
const ENTRIES = {
  browser: 'package/browser.ts',
  'browser-worker': 'worker/worker.ts',
  node: 'node/index.ts',
  'node-worker': 'node/worker.ts',
};
/** The workers, as the source names them. */
const WORKERS = { './worker/worker.ts': './browser-worker.js', './worker.ts': './node-worker.js' };

/**
 * Points the library at its built workers, and at the site's wasm files, so that the package holds those once.
 * @type {import('vite').Plugin}
 */
const addresses = {
  name: 'addresses',
  enforce: 'pre',
  load(id) {
    if (!id.endsWith('.wasm?url')) return null;
    const part = basename(id, '.wasm?url');
    const isPart = (/** @type {string} */ name) => name.startsWith(`${part}-`) && name.endsWith('.wasm');
    const file = readdirSync(join(root, 'dist/assets')).find(isPart) ?? stop(`dist/ lacks ${part}.wasm.`);
    return `export default new URL('../dist/assets/${file}', import.meta.url).href;`;
  },
  renderChunk: (code) =>
    Object.entries(WORKERS).reduce(
      (text, [source, built]) => text.replaceAll(`new URL("${source}"`, `new URL("${built}"`),
      code,
    ),
};

/** The site must have been built. */
export async function buildLibrary() {
  const { build } = await import('vite');
  rmSync(OUT, { recursive: true, force: true });
  // Each entry is built alone, so that it is one file.
  for (const [name, source] of Object.entries(ENTRIES)) {
    await build({
      root,
      configFile: false,
      publicDir: false,
      logLevel: 'warn',
      plugins: [addresses],
      ssr: { noExternal: true, target: name.startsWith('node') ? 'node' : 'webworker' },
      build: {
        // A build for a server leaves `new URL(.., import.meta.url)` as it is, for the user's bundler to follow.
        ssr: join(root, 'www/lib', source),
        target: 'es2022',
        outDir: OUT,
        emptyOutDir: false,
        rolldownOptions: { output: { entryFileNames: `${name}.js` } },
      },
    });
  }
  const read = (/** @type {string} */ path) => readFileSync(join(root, 'www', path), 'utf8');
  writeFileSync(
    join(OUT, 'index.d.ts'),
    read('lib/package/types.ts').replace('../../wasm/fuselens', './core.js'),
  );
  // The generated types come ahead of the classes, which would need a browser's types.
  writeFileSync(join(OUT, 'core.d.ts'), read('wasm/fuselens.d.ts').split(/^export class /m)[0]);
}
