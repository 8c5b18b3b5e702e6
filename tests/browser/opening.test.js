import assert from 'node:assert/strict';
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { command, pageTest, sample } from './harness.js';
import { listen } from './listen.js';

pageTest(
  'a bad file gets its cause named as by the command, and the page takes the next',
  async (app, page) => {
    const good = sample('classifier');
    const pointsOutside = Buffer.from(good.buffer);
    pointsOutside.writeUInt32LE(0x7ffffff0, 0);
    const cases = [
      [Buffer.alloc(0), /empty/],
      [Buffer.from('These are words, and nothing more than words.'), /TFLite.*Circle/],
      [Buffer.from('version https://git-lfs.github.com/spec/v1\n'), /Git LFS/],
      [Buffer.from('<!DOCTYPE html><h1>Not found</h1>'), /an HTML page/],
      [Buffer.from('GGUF\x03\0\0\0'), /GGUF/],
      [Buffer.from('{"error":"Entry not found"}'), /JSON/],
      [good.buffer.subarray(0, good.buffer.length / 2), /cut short/],
      [pointsOutside, /damaged|cut short/],
    ];
    for (const [buffer, cause] of cases) {
      const bad = { name: 'bad.tflite', buffer };
      await app.button('Fuselens').click();
      await app.pick(bad);
      const message = await app.failure();
      assert.match(message, cause);
      const { stderr } = command(bad, 'inspect', bad.name);
      assert.equal(message, stderr.trim().replace('error: bad.tflite: ', 'Cannot open bad.tflite '));
      await app.open(good);
      assert.equal(await page.getByRole('alert').count(), 0);
    }
  },
);

pageTest('a folder is named as one, and a file that changes on disk is not saved', async (app, page) => {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  const browser = await page.context().newCDPSession(page);
  const drop = async (path) => {
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await browser.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  };
  try {
    await drop(folder);
    assert.match(await app.failure(), /This is a folder, not a model file\./);

    const path = join(folder, 'model.tflite');
    writeFileSync(path, sample('classifier').buffer);
    await drop(path);
    await app.painted(0);
    await app.save();
    appendFileSync(path, 'more');
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await app.shows('model.tflite has changed');
    await app.button('Save model').click();
    await app.shows('The model was not saved');
    await app.shows('The file has changed on disk since it was opened');
  } finally {
    rmSync(folder, { recursive: true });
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

pageTest('a model is drawn before the rest of the core is asked for', async (app, page) => {
  const states = [];
  await page.context().route('**/rest-*.wasm', async (route) => {
    states.push(await page.locator('html').getAttribute('data-state'));
    await route.continue();
  });
  for (const name of ['classifier', 'keyword-spotter', 'gestures']) {
    await page.reload();
    await app.open(sample(name));
    await app.rows('Steps').nth(1).waitFor();
  }
  assert.deepEqual(states, ['drawn', 'drawn', 'drawn']);
});

pageTest('if the page fails to get the rest of the core, the worker gets it', async (app, page) => {
  await page.context().route('**/rest-*.wasm', (route) => route.fulfill({ status: 503 }), { times: 1 });
  await page.reload();
  await app.open(sample('classifier'));
  await app.rows('Steps').nth(1).waitFor();
});

pageTest('?url= opens a model, or says why it could not', async (app, page) => {
  const site = page.url();
  await page.goto(`${site}?url=samples/segmenter.tflite`);
  await app.painted(0);
  assert.equal(await page.title(), 'segmenter.tflite · Fuselens');
  await page.goto(`${site}?url=samples/missing.tflite`);
  assert.match(await app.failure(), /missing\.tflite.*404/);

  const other = await listen((request, response) => {
    if (request.url.startsWith('/shared')) response.setHeader('Access-Control-Allow-Origin', '*');
    response.end(sample('segmenter').buffer);
  });
  app.allow(other.url);
  try {
    await page.goto(`${site}?url=${other.url}shared`);
    await app.painted(0);
    await page.goto(`${site}?url=${other.url}private`);
    assert.match(await app.failure(), /does not let other sites read it \(CORS\)/);
  } finally {
    other.stop();
  }
  await page.reload();
  assert.match(await app.failure(), /the server is out of reach/);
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
