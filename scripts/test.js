// npm test [-- rust wasm page package --quick]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { root, run, stop } from './lib/shell.js';
import { buildSite, startCompilingCore } from './lib/site.js';
import { ensureToolchain } from './lib/toolchain.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: 'boolean', default: false } },
});

ensureToolchain();
// These need the packages that were installed just now.
const { ensureChromium } = await import('./lib/browsers.js');
const { runWasmTests } = await import('./lib/wasm-tests.js');

/** @type {Record<string, () => void | Promise<void>>} */
const SUITES = {
  rust: () => run('cargo', ['test']),
  wasm: runWasmTests,
  async page() {
    ensureChromium();
    await buildSite(values);
    // With the examples, the command shares the libraries that they were built with.
    run('cargo', ['build', '--bins', '--examples']);
    const files = readdirSync(join(root, 'tests/browser')).filter((name) => name.endsWith('.test.js'));
    run(process.execPath, [
      '--test',
      '--test-reporter=spec',
      '--test-concurrency=2',
      ...files.map((name) => `tests/browser/${name}`),
    ]);
  },
  async package() {
    ensureChromium();
    if (!chosen.includes('page')) await buildSite(values);
    run(process.execPath, ['--test', '--test-reporter=spec', 'tests/package/package.test.js']);
  },
};

const chosen = positionals.length > 0 ? positionals : Object.keys(SUITES);
const unknown = chosen.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) stop(`There is no suite "${unknown}". There are: ${Object.keys(SUITES).join(', ')}.`);
if (chosen.includes('page')) startCompilingCore(values);
for (const name of chosen) await SUITES[name]();
console.log(`\nPassed: ${chosen.join(', ')}`);
