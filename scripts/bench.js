// npm run bench [-- --sizes 1000,20000 --runs 3 --no-build --cold --growth --inference MODEL...]
import { existsSync, mkdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { cpuOfFit, timeOptimize } from './bench/command.js';
import { medians, report } from './bench/figures.js';
import { mobileNetV2 } from './bench/mobilenet.js';
import { root, run, stop } from './lib/shell.js';
import { buildSite } from './lib/site.js';

const DEFAULT_SIZES = '1000,10000,20000,100000';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sizes: { type: 'string' },
    runs: { type: 'string', default: '3' },
    'no-build': { type: 'boolean', default: false },
    cold: { type: 'boolean', default: false },
    growth: { type: 'boolean', default: false },
    inference: { type: 'boolean', default: false },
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
if (values.cold && (values.growth || values.sizes)) stop('--cold takes neither --growth nor --sizes.');
if (values.inference && (values.cold || values.growth || values.sizes))
  stop('--inference takes none of --cold, --growth and --sizes.');
const sizeList = values.sizes ?? (positionals.length > 0 ? undefined : DEFAULT_SIZES);
const sizes = sizeList?.split(',').map((text) => count('--sizes', text)) ?? [];
// npm starts a script in the project's folder, wherever it was called from.
const paths = positionals.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
for (const path of paths) if (!existsSync(path)) stop(`There is no file ${path}.`);

if (!values['no-build']) {
  await buildSite();
  if (!values.cold) run('cargo', ['build', '--release']);
}
for (const path of ['dist/index.html', 'www/wasm', ...(values.cold ? [] : ['target/release/fuselens'])])
  if (!existsSync(join(root, path))) stop(`${path} is missing. Leave out --no-build.`);

// These need what the build installed and wrote.
const { findChromium } = await import('./lib/browsers.js');
const { measureColdVisits } = await import('./bench/cold.js');
const { measureGrowth } = await import('./bench/growth.js');
const { generateModels, measureInference } = await import('./bench/inference.js');
const { assemble, generate } = await import('./bench/models.js');
const { timePage } = await import('./bench/page.js');
const { preview } = await import('vite');
if (!values.growth && !findChromium()) stop('Put Chromium on PATH, or name it in CHROMIUM.');

const folder = join(root, 'target/bench');
mkdirSync(folder, { recursive: true });
const isOnePart = values.cold || values.growth || values.inference;
const isWhole = !isChosen && !isOnePart;
if (!isOnePart) console.log(`\n${await withSite(measureModels)}`);
if (isWhole || values.inference) {
  const models = paths.length > 0 ? paths : generateModels(folder);
  console.log(`\n${await withSite((site) => measureInference(models, runs, site))}`);
}
if (isWhole || values.growth) console.log(`\n${measureGrowth(runs, folder)}`);
if (isWhole || values.cold) {
  const models =
    paths.length > 0 ? paths : [assemble('mobilenet-v2', mobileNetV2({ width: 0.35, classes: 10 }), folder)];
  console.log(`\n${await measureColdVisits(models, runs, folder).catch((error) => stop(error.message))}`);
}

/** @param {(site: string) => Promise<string>} measure Gets the address at which the page is served. */
async function withSite(measure) {
  const server = await preview({ root, preview: { host: '127.0.0.1', port: 0 } });
  const site = server.resolvedUrls?.local[0] ?? stop('The page could not be served.');
  const figures = await measure(site).catch((error) => stop(error.message));
  await server.close();
  return figures;
}

/**
 * Opening, stepping, saving and optimizing, for each generated size and each file.
 * @param {string} site
 */
async function measureModels(site) {
  const models = [
    ...sizes.map((size) => ({ size, path: generate(size, folder) })),
    ...paths.map((path) => ({ size: undefined, path })),
  ].map((model) => ({
    ...model,
    name: basename(model.path),
    runs: /** @type {Record<string, number>[]} */ ([]),
  }));

  // Models take turns, so that a busy spell of the machine does not fall on one alone.
  for (let turn = 1; turn <= runs; turn++) {
    for (const model of models) {
      console.error(`Run ${turn} of ${runs}: ${model.name}`);
      try {
        const page = await timePage(site, model.path);
        model.runs.push({ ...page, ...timeOptimize(model.path, folder), ...cpuOfFit(model.path) });
      } catch (error) {
        stop(`${model.name}: ${error instanceof Error ? error.message : error}`);
      }
    }
  }
  return report(models.map((model) => ({ ...model, figures: medians(model.runs) })));
}
