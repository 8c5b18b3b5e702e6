// Serves the built site, and opens tabs of it. Tests that run at the same time have a browser each.
import { join } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import sirv from 'sirv';
import { findHeadlessChromium } from '../../scripts/lib/browsers.js';
import { root } from '../../scripts/lib/shell.js';
import { listen } from './listen.js';

/** The site is served below the root, since it must work from any path. */
const FOLDER = '/some/path/';
const CONTEXT = { viewport: { width: 1440, height: 900 }, serviceWorkers: 'block' };
const FLAGS = [
  // A test is over before optimizing the wasm pays, and that takes a seventh of the processor time.
  '--js-flags=--liftoff-only',
  // The tabs of a context share a process.
  '--process-per-site',
  '--renderer-process-limit=1',
];

const send = sirv(join(root, 'dist'), { etag: true });
const server = await listen((request, response) => {
  if (!request.url.startsWith(FOLDER)) return response.writeHead(404).end();
  request.url = request.url.slice(FOLDER.length - 1);
  send(request, response.setHeader('Cache-Control', 'no-cache'));
});
export const SITE = new URL(FOLDER, server.url).href;

/** The browsers that no test is using, each as `{ browser, keeper }`. */
const idle = [];
/** The shared contexts that cannot be cleared. */
const changed = new WeakSet();

after(async () => {
  await Promise.all(idle.map(({ browser }) => browser.close()));
  server.stop();
});

/**
 * Runs `body` on a new, blank tab. `options` are Playwright's for a context. Tests that have none but
 * `reducedMotion` take turns in one context, until one of them changes it for good.
 */
export async function withTab({ reducedMotion, ...options }, body) {
  const { browser, keeper } = idle.pop() ?? (await launch());
  const isShared = Object.keys(options).length === 0;
  try {
    const context = isShared ? keeper.context() : await browser.newContext({ ...CONTEXT, ...options });
    const page = await context.newPage();
    if (reducedMotion) await page.emulateMedia({ reducedMotion });
    await body(page);
    await (isShared ? clearContext(keeper) : context.close());
    if (changed.has(context)) await browser.close();
    else idle.push({ browser, keeper });
  } catch (error) {
    // Its process may hang, or have crashed.
    await browser.close();
    throw error;
  }
}

/** The keeper is a tab that stays open on a model, so that its process keeps the compiled scripts and wasm. */
async function launch() {
  const browser = await chromium.launch({ executablePath: findHeadlessChromium(), args: FLAGS });
  try {
    const keeper = await (await browser.newContext(CONTEXT)).newPage();
    await keeper.goto(`${SITE}?url=samples/warm-up.tflite`);
    await keeper.getByText(/^Step \d+ of \d+$/).waitFor();
    watchLastingChanges(keeper.context());
    return { browser, keeper };
  } catch (error) {
    await browser.close();
    throw error;
  }
}

/** `clearContext` does not undo these calls. A page's clock is its context's. */
function watchLastingChanges(context) {
  const watch = (object, names) => {
    for (const name of names) {
      const call = object[name].bind(object);
      object[name] = (...args) => {
        changed.add(context);
        return call(...args);
      };
    }
  };
  watch(context.clock, ['install', 'pauseAt', 'fastForward', 'runFor', 'setFixedTime', 'setSystemTime']);
  watch(context, ['addInitScript', 'exposeBinding', 'exposeFunction', 'routeWebSocket']);
  watch(context, ['setOffline', 'setExtraHTTPHeaders', 'setGeolocation', 'setDefaultTimeout']);
}

async function clearContext(keeper) {
  const context = keeper.context();
  for (const page of context.pages()) if (page !== keeper) await page.close();
  context.removeAllListeners('request');
  await context.unrouteAll({ behavior: 'ignoreErrors' });
  await context.clearPermissions();
  const session = await context.newCDPSession(keeper);
  await session.send('Storage.clearDataForOrigin', { origin: new URL(SITE).origin, storageTypes: 'all' });
  await session.detach();
}
