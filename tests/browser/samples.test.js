import assert from 'node:assert/strict';
import { assemble, command, pageTest, sample } from './harness.js';

const SAMPLES = ['Image classifier', 'Segmentation net', 'Style transfer', 'Keyword spotter'];
const CORE_PASSES = [
  'fold-reshape-of-const',
  'fold-transpose-of-const',
  'fuse-bias-add',
  'fuse-instance-norm',
  'fuse-relu',
  'fuse-rsqrt',
  'fuse-squared-difference',
  'merge-concat',
  'remove-dead-nodes',
  'resolve-squared-difference',
];

async function openSample(app, title) {
  await app.button('Fuselens').click();
  await app.page.getByRole('button', { name: title }).click();
  await app.painted(0);
}

pageTest('between them, the samples fire every core pass', async (app, page) => {
  const fired = new Set();
  const collect = async () => {
    await app.stepCount();
    await app.openPassList();
    for (const name of await page.locator('.passes .applied label').allTextContents()) fired.add(name);
  };
  for (const title of SAMPLES) {
    await openSample(app, title);
    await collect();
  }
  // This pass is off by default, and ticking it unticks its inverse.
  await app.open(sample('style-transfer'));
  await app.unfoldPasses();
  await app.pass('resolve-squared-difference').check();
  await app.rows('Steps').filter({ hasText: 'resolve-squared-difference' }).waitFor();
  await collect();
  assert.deepEqual(
    CORE_PASSES.filter((pass) => !fired.has(pass)),
    [],
  );
});

pageTest("the segmenter's output has its input's size, whatever that is", async (app) => {
  await openSample(app, 'Segmentation net');
  await app.button('Details').click();
  await app.shows('N×H×W×3', app.details.getByRole('region', { name: 'Outputs' }));
});

pageTest('instance norms fuse for Circle, and that model cannot be saved as TFLite', async (app, page) => {
  await openSample(app, 'Style transfer');
  const count = await app.stepCount();
  await app.openPassList();
  assert.equal(
    await page.locator('.passes li', { hasText: 'fuse-instance-norm' }).locator('.count').textContent(),
    '2',
  );
  await app.button('Last step').click();
  await app.painted(count);
  const saved = await app.save();
  assert.equal(saved.name, `style-transfer.step${count}.circle`);
  assert.equal(saved.buffer.toString('latin1', 4, 8), 'CIR0');

  await app.open(saved);
  // A pad, three convolutions, two norms (the first with the RELU), a resize and a TANH.
  assert.equal(await app.operators(), '8 operators');
  await page.getByRole('combobox', { name: 'Target' }).selectOption('tflite');
  await app.button('Save model').click();
  await app.shows('INSTANCE_NORM', page.getByRole('alert'));
  await app.painted(0);
});

pageTest('the page and the command save the same bytes', async (app) => {
  // Platforms round these differently, unless both use the same code.
  const folded = assemble(`
    in x: f32[64]
    const k: f32[64] = random(0.1,9)
    a = EXP(k); b = SIN(a); c = LOG(k); d = POW(k, b); e = TANH(c); f = MUL(d, e)
    y = ADD(x, f)
    out y`);
  for (const file of [folded, sample('classifier'), sample('style-transfer'), sample('keyword-spotter')]) {
    await app.button('Fuselens').click();
    await app.open(file);
    const count = await app.stepCount();
    assert.ok(count > 0);
    await app.button('Last step').click();
    await app.painted(count);
    assert.deepEqual(
      (await app.save()).buffer,
      command(file, 'optimize', file.name, '-o', 'out').out,
      file.name,
    );
  }
});
