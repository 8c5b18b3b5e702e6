// npm run bench [-- --sizes 1000,20000 --runs 3 --no-build --growth MODEL...]
import { existsSync, mkdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { timeOptimize } from './bench/command.js';
import { medians, report } from './bench/figures.js';
import { measureGrowth } from './bench/growth.js';
import { generate } from './bench/models.js';
import { root, run, stop } from './lib/shell.js';
import { buildSite } from './lib/site.js';

const DEFAULT_SIZES = '1000,10000,20000,100000';
const COMMANDS = ['target/release/fuselens', 'target/debug/examples/assemble'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sizes: { type: 'string' },
    runs: { type: 'string', default: '3' },
    'no-build': { type: 'boolean', default: false },
    growth: { type: 'boolean', default: false },
  },
});

/**
 * @param {string} flag
 * @param {string} text
 */
function count(flag, text) {
  return /^[1-9]\d*$/.test(text)
    ? Number(text)
    : stop(`${flag} takes whole numbers from 1 up, not "${text}".`);
}

const runs = count('--runs', values.runs);
const isChosen = values.sizes !== undefined || positionals.length > 0;
if (values.growth && isChosen) stop('--growth makes its own models, so it takes no sizes and no files.');
const sizeList = values.sizes ?? (positionals.length > 0 ? undefined : DEFAULT_SIZES);
const sizes = sizeList?.split(',').map((text) => count('--sizes', text)) ?? [];
// npm starts a script in the project's folder, wherever it was called from.
const paths = positionals.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
for (const path of paths) if (!existsSync(path)) stop(`There is no file ${path}.`);

if (!values['no-build']) {
  if (values.growth) run('cargo', ['build', '--example', 'assemble']);
  else await buildSite();
  run('cargo', ['build', '--release']);
}
for (const path of values.growth ? COMMANDS : ['dist/index.html', ...COMMANDS])
  if (!existsSync(join(root, path))) stop(`${path} is missing. Leave out --no-build.`);

const folder = join(root, 'target/bench');
mkdirSync(folder, { recursive: true });
if (values.growth) {
  console.log(`\n${measureGrowth(runs, folder)}`);
  process.exit();
}

// These need the packages that the build installed.
const { findChromium } = await import('./lib/browsers.js');
const { timePage } = await import('./bench/page.js');
const { preview } = await import('vite');
if (!findChromium()) stop('Put Chromium on PATH, or name it in CHROMIUM.');

const models = [
  ...sizes.map((size) => ({ size, path: generate(size, folder) })),
  ...paths.map((path) => ({ size: undefined, path })),
].map((model) => ({
  ...model,
  name: basename(model.path),
  runs: /** @type {Record<string, number>[]} */ ([]),
}));

const server = await preview({ root, preview: { host: '127.0.0.1', port: 0 } });
const site = server.resolvedUrls?.local[0] ?? stop('The page could not be served.');
// Models take turns, so that a busy spell of the machine does not fall on one alone.
for (let turn = 1; turn <= runs; turn++) {
  for (const model of models) {
    console.error(`Run ${turn} of ${runs}: ${model.name}`);
    try {
      model.runs.push({ ...(await timePage(site, model.path)), ...timeOptimize(model.path, folder) });
    } catch (error) {
      stop(`${model.name}: ${error instanceof Error ? error.message : error}`);
    }
  }
}
await server.close();
console.log(`\n${report(models.map((model) => ({ ...model, figures: medians(model.runs) })))}`);
if (!isChosen) console.log(`\n${measureGrowth(runs, folder)}`);
