// npm test [-- wasm rust litert page browsers package lint]
import { parseArgs } from 'node:util';
import { startCompilingCore } from './lib/core.js';
import { run, stop } from './lib/shell.js';
import { buildSite } from './lib/site.js';
import { ensurePackages, ensureRust } from './lib/toolchain.js';

const { positionals } = parseArgs({ allowPositionals: true });

ensureRust();
ensurePackages();
// These need the packages that were installed just now.
const { ensureChromium } = await import('./lib/browsers.js');
const { runWasmTests } = await import('./lib/wasm-tests.js');

/** @type {Record<string, () => void | Promise<void>>} */
const SUITES = {
  // First, since it uses one processor and leaves the other to the core.
  wasm: runWasmTests,
  rust: () => run('cargo', ['test']),
  litert() {
    run('cargo', ['build', '--bins', '--examples']);
    run(process.execPath, ['--test-reporter=spec', 'tests/litert/passes.test.js']);
  },
  async page() {
    ensureChromium();
    await buildSite();
    // With the examples, the command shares the libraries that they were built with.
    run('cargo', ['build', '--bins', '--examples']);
    run(process.execPath, ['--test-reporter=spec', 'tests/browser/all.js']);
  },
  async browsers() {
    if (!chosen.includes('page')) await buildSite();
    run('cargo', ['build', '--bins', '--examples']);
    run(process.execPath, ['--test-reporter=spec', 'tests/webdriver/main-job.test.js']);
  },
  async package() {
    ensureChromium();
    if (!chosen.includes('page')) await buildSite();
    run(process.execPath, ['--test', '--test-reporter=spec', 'tests/package/package.test.js']);
    run('cargo', ['build', '--bins', '--examples']);
    run(process.execPath, ['--test-reporter=spec', 'tests/package/servers.test.js']);
    run(process.execPath, ['--test-reporter=spec', 'tests/package/library.test.js']);
  },
  lint: () => run(process.execPath, ['--test', '--test-reporter=spec', 'tests/lint/layers.test.js']),
};

const chosen = positionals.length > 0 ? positionals : Object.keys(SUITES);
const unknown = chosen.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) stop(`There is no suite "${unknown}". There are: ${Object.keys(SUITES).join(', ')}.`);
if (chosen.includes('page')) startCompilingCore();
for (const name of chosen) await SUITES[name]();
console.log(`\nPassed: ${chosen.join(', ')}`);
