import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

const named = (name, body) => ({ ...assemble(`in x: f32[4]; ${body}; y = TANH(positive); out y`), name });
const plain = () => named('plain.tflite', 'sum = ADD(x, x); positive = RELU(sum)');
const fused = () => named('fused.tflite', 'positive = ADD(x, x) act=RELU');

pageTest('two files at once are compared, walked through and swapped', async (app, page) => {
  await app.pick(plain(), fused(), { ...plain(), name: 'third.tflite' });
  await app.shows('Difference 1 of 2');
  await app.shows('Not compared: third.tflite');
  assert.deepEqual(await page.locator('.graph-titles h2').allTextContents(), [
    'plain.tflite',
    'fused.tflite',
  ]);
  await app.shows('RELU removed');

  await page.keyboard.press('ArrowRight');
  await app.button('Details').click();
  await app.shows('NONE → RELU', app.section('What differs'));
  await app.shows('positive', app.section('Outputs'));
  await app.button('plain.tflite').click();
  await app.shows('sum', app.section('Outputs'));

  await app.button('Swap').click();
  await app.shows('RELU added');
});

pageTest('an open model is compared with another, and is still there afterwards', async (app, page) => {
  await app.open(plain());
  await app.button('More').click();
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    app.button('Compare with…').click(),
  ]);
  await chooser.setFiles({
    name: 'notes.txt',
    mimeType: 'text/plain',
    buffer: Buffer.from('no model at all'),
  });
  assert.match(await app.failure(), /Cannot open notes\.txt/);

  await app.button('Close comparison').click();
  await app.button('Next step').click();
  await app.painted(1);
});
