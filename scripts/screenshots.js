// Takes the manual's pictures from the built page, by following docs/tutorial.md. Run `npm run build` first.
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { preview } from 'vite';
import { findHeadlessChromium } from './lib/browsers.js';
import { root } from './lib/shell.js';

const server = await preview({ root, preview: { host: '127.0.0.1', port: 0 } });
const browser = await chromium.launch({ executablePath: findHeadlessChromium() });
const page = await browser.newPage({
  viewport: { width: 1200, height: 760 },
  reducedMotion: 'reduce',
  serviceWorkers: 'block',
});

/** @param {string} name */
const press = (name) => page.getByRole('button', { name }).first().click();

/** @param {number} step */
const painted = (step) => page.locator(`:root[data-state=drawn][data-step="${step}"]`).waitFor();

/**
 * @param {string} name
 * @param {{ x: number, y: number, width: number, height: number }} [clip]
 */
async function take(name, clip) {
  await page.mouse.move(520, 20);
  await page.locator('#search-button').blur();
  // Nothing on the page says that the checks, the details and the last repaint are all done.
  await page.waitForTimeout(2000);
  await page.screenshot({ path: join(root, 'docs/images', `${name}.png`), clip });
}

try {
  await page.goto(server.resolvedUrls?.local[0] ?? '');
  await page.setInputFiles('#model-file', join(root, 'dist/samples/style-transfer.tflite'));
  await painted(0);

  await page.keyboard.press('Control+f');
  await page.keyboard.type('encode/conv');
  await page.waitForTimeout(1000);
  await page.keyboard.press('Enter');
  await page.keyboard.press('Escape');
  await take('opened');

  await page.keyboard.press('Escape');
  await press('Not applied');
  await take('not-applied', { x: 0, y: 190, width: 304, height: 170 });

  await press('Switch the target to Circle');
  await painted(4);
  await press('Previous step');
  await press('Previous step');
  await painted(2);
  await take('fusion');

  await press('Last step');
  await painted(4);
  await page.getByText('Cost', { exact: true }).last().click();
  await take('cost');
} finally {
  await browser.close();
  await server.close();
}
