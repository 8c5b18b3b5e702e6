import assert from 'node:assert/strict';
import { pageTest } from './harness.js';

pageTest('a browser that lacks a feature is told which, and what it needs', async (app, page) => {
  await page.addInitScript(() => {
    if (location.search) delete window.WebAssembly;
    else delete Map.groupBy;
  });
  await page.reload();
  assert.match(await app.failure(), /Firefox 125 or Safari 17\.4.*lacks Map\.groupBy\.$/);
  await page.goto(`${page.url()}?url=samples/gestures.tflite`);
  assert.match(await app.failure(), /lacks WebAssembly\..*security setting/);
  assert.equal(await page.locator('#model-file').count(), 0);
});
