// The time and memory of a run: the command beside LiteRT's own kernels, and the page beside LiteRT.js.
import { basename } from 'node:path';
import { chromium } from 'playwright-core';
import { findChromium } from '../lib/browsers.js';
import { inspect, timeRun } from './command.js';
import { encoder } from './encoder.js';
import { medians, rounded, table } from './figures.js';
import { ensureLiteRt, timeLiteRt } from './litert.js';
import { mobileNetV2 } from './mobilenet.js';
import { assemble } from './models.js';

const REPEATS = 21;
const PATIENCE_MS = 10 * 60_000;
/** How many times as long as LiteRT a run may take. */
const MOST = { command: 2, page: 3 };
/** What the command may hold besides weights and activations. */
const SPARE_MB = 50;

/** @param {string} folder */
export const generateModels = (folder) => [
  assemble('mobilenet-v2-float', mobileNetV2(), folder),
  assemble('mobilenet-v2-int8', mobileNetV2({ isInt8: true }), folder),
  assemble('encoder', encoder(), folder),
];

/**
 * Three tables: of the command's time, the page's time, and the command's memory.
 * @param {string[]} models
 * @param {number} runs
 * @param {string} site
 */
export async function measureInference(models, runs, site) {
  const python = ensureLiteRt();
  /** @type {Record<string, number>[][]} */
  const measured = models.map(() => []);
  // Runtimes and models take turns, so that a busy spell of the machine does not fall on one alone.
  for (let turn = 1; turn <= runs; turn++) {
    for (const [at, model] of models.entries()) {
      console.error(`Inference ${turn} of ${runs}: ${basename(model)}`);
      const { median_ms: liteRtMs, shapes } = timeLiteRt(python, model, REPEATS);
      const command = { ...timeRun(model, shapes, REPEATS), ...allowance(inspect(model, shapes)) };
      measured[at].push({ liteRtMs, ...command, ...(await timeInPage(site, model)) });
    }
  }
  /** @type {(headings: string[], row: (figures: Record<string, number>) => string[]) => string} */
  const each = (headings, row) =>
    table([headings, ...models.map((model, at) => [basename(model), ...row(medians(measured[at]))])]);
  return [
    each(
      ['A run of the command', 'LiteRT ms', 'Fuselens ms', 'Ratio', `At most ${MOST.command}`],
      (figures) => compared(figures.liteRtMs, figures.runMs, MOST.command),
    ),
    each(['A run on the page', 'LiteRT.js ms', 'Fuselens ms', 'Ratio', `At most ${MOST.page}`], (figures) =>
      compared(figures.liteRtJsMs, figures.pageMs, MOST.page),
    ),
    each(
      ['Memory of the command', 'Weights MB', 'Activations MB', 'Limit MB', 'Peak MB', 'Holds'],
      (figures) => {
        const { weightsMb, activationsMb, runMb } = figures;
        const limit = weightsMb + 2 * activationsMb + SPARE_MB;
        return [...[weightsMb, activationsMb, limit, runMb].map(rounded), holds(runMb / limit, 1)];
      },
    ),
  ].join('\n\n');
}

/** @type {(ratio: number, most: number) => string} */
const holds = (ratio, most) => (Number.isNaN(ratio) ? '–' : ratio <= most ? 'yes' : 'NO');

/** @type {(theirs: number, ours: number, most: number) => string[]} */
const compared = (theirs, ours, most) => [
  ...[theirs, ours, ours / theirs].map((value) => (Number.isFinite(value) ? value.toFixed(2) : '–')),
  holds(ours / theirs, most),
];

/**
 * The megabytes of the weights, as DEQUANTIZE and DENSIFY unpack them, and of the activations at their peak.
 * @param {ReturnType<typeof inspect>} report
 */
function allowance({ subgraphs, cost }) {
  let bytes = 0;
  for (const { inputs, operators, tensors } of subgraphs) {
    const computed = new Set([...inputs, ...operators.flatMap(({ outputs }) => outputs)]);
    const weights = new Set();
    for (const { op, inputs: operands, outputs } of operators) {
      const fixed = operands.filter((index) => index >= 0 && !computed.has(index));
      if (fixed.length > 0 && (op === 'DEQUANTIZE' || op === 'DENSIFY')) computed.delete(outputs[0]);
      else for (const index of fixed) weights.add(index);
    }
    for (const { dtype, shape } of [...weights].map((index) => tensors[index])) {
      const width = Math.ceil(Number(/\d+/.exec(dtype)?.[0] ?? 8) / 8);
      bytes += (shape ?? []).reduce((count, size) => count * size, width);
    }
  }
  return { weightsMb: bytes / 2 ** 20, activationsMb: Number(cost.peak_activation_bytes ?? NaN) / 2 ** 20 };
}

/**
 * The times that "Verify in LiteRT" shows, in a new browser.
 * @param {string} site
 * @param {string} model
 */
async function timeInPage(site, model) {
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: 'block' });
    page.setDefaultTimeout(PATIENCE_MS);
    /** @param {string} name */
    const click = (name) => page.getByRole('button', { name, exact: true }).first().click();
    await page.goto(site);
    await page.setInputFiles('#model-file', model);
    // The search for steps and their checks would compete for the processor.
    await page.getByText(/^Step 0 of [\d,]+$/).waitFor();
    await page.waitForFunction(() => !document.querySelector('[data-check=pending]'));
    for (const name of ['Run', 'Verify', 'Verify in LiteRT']) await click(name);
    await page.locator('.verify[data-state=done]').waitFor();
    /** @param {string} name */
    const msOf = async (name) => {
      const times = page.getByRole('region', { name }).locator('data');
      return (await times.count()) > 0 ? Number(await times.getAttribute('value')) : NaN;
    };
    return { liteRtJsMs: await msOf('LiteRT on the CPU'), pageMs: await msOf('Fuselens’s interpreter') };
  } finally {
    await browser.close();
  }
}
