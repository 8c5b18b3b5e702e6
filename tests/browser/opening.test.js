import assert from 'node:assert/strict';
import { pageTest, sample } from './harness.js';

pageTest('a bad file gets its cause named, and the page takes the next', async (app, page) => {
  const good = sample('classifier');
  const pointsOutside = Buffer.from(good.buffer);
  pointsOutside.writeUInt32LE(0x7ffffff0, 0);
  const cases = [
    [Buffer.alloc(0), /empty/],
    [Buffer.from('These are words, and nothing more than words.'), /TFLite.*Circle/],
    [good.buffer.subarray(0, good.buffer.length / 2), /cut short/],
    [pointsOutside, /damaged|cut short/],
  ];
  for (const [buffer, cause] of cases) {
    await app.pick({ name: 'bad.tflite', buffer });
    const message = await app.failure();
    assert.match(message, /Cannot open bad\.tflite/);
    assert.match(message, cause);
    await app.open(good);
    assert.equal(await page.getByRole('alert').count(), 0);
  }
});

pageTest('if the worker dies, the page says so and takes the next file', async (app, page) => {
  await app.open(sample('classifier'));
  await page.workers()[0].evaluate(() => {
    setTimeout(() => reportError(new Error('out of memory')));
  });
  assert.match(await app.failure(), /stopped while working on classifier\.tflite.*out of memory/i);
  await app.open(sample('segmenter'));
});

pageTest('if the core cannot be downloaded, the page says so and tries again', async (app, page) => {
  await page.route('**/*.wasm', (route) => route.fulfill({ status: 503 }));
  await page.reload();
  await app.pick(sample('classifier'));
  assert.match(await app.failure(), /\.wasm.*503/);
  await page.unroute('**/*.wasm');
  await app.open(sample('classifier'));
});

pageTest('?url= opens a model, or says why it could not', async (app, page) => {
  const site = page.url();
  await page.goto(`${site}?url=samples/segmenter.tflite`);
  await app.painted(0);
  assert.equal(await page.title(), 'segmenter.tflite · Fuselens');
  await page.goto(`${site}?url=samples/missing.tflite`);
  assert.match(await app.failure(), /missing\.tflite.*404/);
});

pageTest('Ctrl+O opens the file picker', async (app, page) => {
  // Listening takes a round trip to the browser, which must be over before the key goes down.
  const opened = page.waitForEvent('filechooser');
  await app.shows('Choose a file');
  await page.keyboard.press('Control+o');
  const chooser = await opened;
  await chooser.setFiles({ ...sample('classifier'), mimeType: 'application/octet-stream' });
  await app.painted(0);
});
