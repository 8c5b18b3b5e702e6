// The time from a first visit, with an empty cache and a slow link, to a drawn model: for the page and for Netron.
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { chromium } from 'playwright-core';
import { findChromium } from '../lib/browsers.js';
import { attempt, root, stop } from '../lib/shell.js';
import { medians, rounded, table } from './figures.js';
import { host } from './host.js';

const MEGABITS_PER_SECOND = 20;
/** A new browser is busy starting for about this long. */
const SETTLING_MS = 1500;
/** Netron reports visits to its makers, so the browser may reach loopback alone. */
const LOOPBACK_ONLY = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

/** Selectors: of the file input once it takes a file, of the drawn graph, and of a failure's message. */
const FUSELENS = {
  input: '#model-file',
  drawn: '[data-state=drawn]',
  failed: '[data-state=failed] [role=alert]',
};
const NETRON = {
  input: 'body.welcome:not(.spinner) #open-file-dialog',
  drawn: 'body.default #canvas .graph-node',
  failed: 'body:is(.alert, .notification, .message) #message-text',
};

/**
 * A table with two rows for each model: handed over as a file, and named by a link.
 * @param {string[]} models
 * @param {number} runs
 * @param {string} folder For Netron.
 */
export async function measureColdVisits(models, runs, folder) {
  const viewers = [
    { selectors: NETRON, site: ensureNetron(folder) },
    { selectors: FUSELENS, site: join(root, 'dist') },
  ];
  const rows = [];
  for (const model of models) {
    const bytes = readFileSync(model);
    const hosts = await Promise.all(
      viewers.map(({ site }) => host(site, { 'model.tflite': bytes }, MEGABITS_PER_SECOND)),
    );
    for (const [way, file] of Object.entries({ 'as a file': bytes, 'from a link': undefined })) {
      /** @type {Record<string, number>[][]} */
      const visits = [[], []];
      // Viewers take turns, so that a busy spell of the machine does not fall on one alone.
      for (let turn = 1; turn <= runs; turn++) {
        console.error(`Cold visit ${turn} of ${runs}: ${basename(model)}, ${way}`);
        for (const [at, { selectors }] of viewers.entries())
          visits[at].push(await visit(hosts[at], selectors, file));
      }
      const [netron, own] = visits.map(medians);
      const figures = [netron.ms, own.ms, netron.kilobytes, own.kilobytes].map(rounded);
      rows.push([
        `${basename(model)}, ${way}`,
        ...figures,
        (own.ms / netron.ms).toFixed(2),
        own.ms <= netron.ms ? 'yes' : 'NO',
      ]);
    }
    for (const { close } of hosts) close();
  }
  const headings = ['Netron ms', 'Fuselens ms', 'Netron KB', 'Fuselens KB', 'Ratio', 'At most 1'];
  return table([[`Cold visit at ${MEGABITS_PER_SECOND} Mbit/s`, ...headings], ...rows]);
}

/**
 * The folder of Netron's site, from its Python package.
 * @param {string} folder
 */
function ensureNetron(folder) {
  const site = process.env.NETRON ?? join(folder, 'python/netron');
  const install = [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--no-deps',
    '--target',
    join(folder, 'python'),
    'netron',
  ];
  if (existsSync(site) || (!process.env.NETRON && attempt('python3', install))) return site;
  return stop(
    'The cold visit needs Netron. Install Python with pip, or name the folder of its site in NETRON.',
  );
}

/**
 * One visit in a new browser. Without a file, the address names the host's model.
 * @param {Awaited<ReturnType<typeof host>>} site
 * @param {typeof FUSELENS} selectors
 * @param {Buffer} [file]
 */
async function visit(site, selectors, file) {
  const browser = await chromium.launch({ executablePath: findChromium(), args: LOOPBACK_ONLY });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    // Netron would wait for a click on its notice about cookies.
    await page.context().addCookies([{ name: 'consent', value: '1', url: site.url }]);
    await page.addInitScript(watchVisit, { ...selectors, base64: file?.toString('base64') });
    await page.waitForTimeout(SETTLING_MS);
    const sentBefore = site.sentBytes();
    const [message] = await Promise.all([
      page.waitForEvent('console', (message) => message.text().startsWith('{"visit":')),
      page.goto(file ? site.url : `${site.url}?url=model.tflite`, { waitUntil: 'commit' }),
    ]);
    const { ms, failure } = JSON.parse(message.text()).visit;
    if (failure) throw new Error(`the page says: ${failure}`);
    return { ms, kilobytes: (site.sentBytes() - sentBefore) / 1000 };
  } finally {
    await browser.close();
  }
}

/**
 * Runs in the page, so that no message to or from the browser is timed. Hands the file over as soon as the page
 * takes one, and logs the time from the start of navigation until two frames after the graph is drawn.
 * @param {typeof FUSELENS & { base64?: string }} viewer
 */
async function watchVisit({ input, drawn, failed, base64 }) {
  /** @type {(selector: string) => Promise<Element>} */
  const appearing = (selector) =>
    new Promise((resolve) => {
      new MutationObserver((_, observer) => {
        const element = document.querySelector(selector);
        if (!element) return;
        observer.disconnect();
        resolve(element);
      }).observe(document, { attributes: true, childList: true, subtree: true });
    });
  if (base64) {
    const transfer = new DataTransfer();
    // @ts-expect-error `fromBase64` is newer than the language that the scripts are checked against.
    transfer.items.add(new File([Uint8Array.fromBase64(base64)], 'model.tflite'));
    void appearing(input).then((element) => {
      Object.assign(element, { files: transfer.files }).dispatchEvent(new Event('change', { bubbles: true }));
    });
  }
  await appearing(`${drawn}, ${failed}`);
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  console.log(
    JSON.stringify({
      visit: { ms: performance.now(), failure: document.querySelector(failed)?.textContent },
    }),
  );
}
