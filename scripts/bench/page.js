import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { findChromium } from '../lib/browsers.js';
import { median } from './figures.js';

const MOST_CLICKS = 21;
/** About a quick hand's pace. It is long enough for checks to start between clicks, as they would. */
const CLICK_PAUSE_MS = 300;
const PATIENCE_MS = 20 * 60_000;

/**
 * Runs in the page. Times from the next `event` until the frame that shows `step` has been produced.
 * @param {{ event: string, step: number }} wanted
 */
function startClock({ event, step }) {
  const root = document.documentElement;
  const timing = new Promise((resolve, reject) => {
    /** @param {Event} cause */
    const onEvent = ({ timeStamp: start }) => {
      let [beaten, stallMs] = [start, 0];
      const beat = () => {
        stallMs = Math.max(stallMs, performance.now() - beaten);
        beaten = performance.now();
      };
      const pulse = setInterval(beat, 10);
      const finish = () => {
        beat();
        clearInterval(pulse);
        resolve({ ms: beaten - start, stallMs });
      };
      new MutationObserver((_, observer) => {
        const failure = root.dataset.state === 'failed' && document.querySelector('[role=alert]');
        if (failure) reject(new Error(failure.textContent));
        if (root.dataset.step !== String(step)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(finish));
      }).observe(root, { attributes: true, childList: true, subtree: true });
    };
    addEventListener(event, onEvent, { capture: true, once: true });
  });
  Object.assign(window, { timing });
}

/**
 * @param {import('playwright-core').Page} page
 * @param {{ event: string, step: number }} wanted
 * @param {() => Promise<void>} action
 * @returns {Promise<{ ms: number, stallMs: number }>}
 */
async function timePaint(page, wanted, action) {
  await page.evaluate(startClock, wanted);
  await action();
  return page.evaluate('window.timing');
}

/**
 * The largest peak resident size among the browser's processes. Only Linux tells it.
 * @param {import('playwright-core').Browser} browser
 */
async function peakMb(browser) {
  if (process.platform !== 'linux') return NaN;
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const peaks = processInfo.map(({ id }) =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'utf8')),
  );
  return Math.max(...peaks.map((peak) => Number(peak?.[1]) / 1024));
}

/**
 * Opens a model in a new browser, steps through its start, and saves its last step.
 * @param {string} site
 * @param {string} model
 */
export async function timePage(site, model) {
  const browser = await chromium.launch({ executablePath: findChromium() });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(PATIENCE_MS);
    /** @param {string} name */
    const click = (name) => page.getByRole('button', { name, exact: true }).click();
    /** @param {string | null} text */
    const lastNumber = (text) =>
      Number(
        text
          ?.match(/[\d,]+/g)
          ?.at(-1)
          ?.replaceAll(',', ''),
      );

    await page.goto(site, { waitUntil: 'networkidle' });
    const opening = await timePaint(page, { event: 'change', step: 0 }, () =>
      page.setInputFiles('#model-file', model),
    );
    const operators = lastNumber(await page.getByTestId('operators').textContent());
    const steps = lastNumber(await page.getByText(/^Step 0 of [\d,]+$/).textContent());

    const clicks = [];
    for (let step = 1; step <= Math.min(steps, MOST_CLICKS); step++) {
      await page.waitForTimeout(CLICK_PAUSE_MS);
      clicks.push((await timePaint(page, { event: 'click', step }, () => click('Next step'))).ms);
    }

    await click('Last step');
    await page.locator(`:root[data-step="${steps}"]`).waitFor();
    const saveStart = performance.now();
    const refusal = page.getByRole('alert').filter({ hasText: 'not saved' }).textContent();
    const outcome = Promise.race([page.waitForEvent('download').then((file) => file.failure()), refusal]);
    const [failure] = await Promise.all([outcome, click('Save model')]);
    if (failure) throw new Error(`saving failed: ${failure}`);
    const saveMs = performance.now() - saveStart;

    return {
      operators,
      steps,
      openMs: opening.ms,
      stallMs: opening.stallMs,
      firstStepMs: clicks[0] ?? NaN,
      stepMs: median(clicks.slice(1)),
      saveMs,
      pageMb: await peakMb(browser),
    };
  } finally {
    await browser.close();
  }
}
