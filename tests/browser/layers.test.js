import assert from 'node:assert/strict';
import { assemble, pageTest, sample } from './harness.js';

const named = (name, middle) => ({
  ...assemble(`in x: f32[2]; twice = ADD(x, x); ${middle}; y = NEG(real); out y`),
  name,
});
const raw = (name, ...values) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(Float32Array.from(values).buffer),
});

pageTest('two models run on several files, and the worst layer is one click away', async (app, page) => {
  await app.pick(
    named('float.tflite', 'real = RELU6(twice)'),
    named(
      'clipped.tflite',
      'six = RELU6(twice); stored: i8[2]@0.01,0 = QUANTIZE(six); real = DEQUANTIZE(stored)',
    ),
  );
  await app.button('Layer errors').click();
  await page.getByLabel('Files', { exact: true }).setInputFiles([raw('a.bin', 0.5, 0.5), raw('b.bin', 1, 0)]);
  await app.shows('5 layers, 2 inputs');
  await app.shows('≥ 40 dB', page.getByRole('list', { name: 'Legend' }));

  const chart = page.getByRole('slider', { name: 'Errors, by layer' });
  await chart.press('End');
  // The values are 1, 1, 2 and 0, and the 2 is clipped to 1.27: 10 × log10(6 / 0.73²) is 10.5.
  assert.equal(await chart.getAttribute('aria-valuetext'), 'NEG y: own exact, accumulated 10.5 dB');

  await app.button('Show the worst layer').click();
  await app.button('Details').click();
  await app.shows('Worst layer', app.section('Error'));
  await app.shows("1 of 4 lie outside B's range", app.section('Error'));
  await app.shows('stored', app.section('Outputs'));

  await page.getByLabel('Files', { exact: true }).setInputFiles([raw('long.bin', 1, 2, 3)]);
  await app.shows('long.bin', page.getByRole('alert'));
});

pageTest('the original is compared with a step, until another step is shown', async (app, page) => {
  await app.open(sample('classifier'));
  await app.button('Next step').click();
  await app.painted(1);
  await app.button('Run').click();
  await app.button('Layer errors').click();
  await app.button('Compare layers').click();
  await app.shows(/^\d+ layers, 1 input$/);
  assert.equal(await app.field('Colour by').inputValue(), 'own-error');

  await page.getByRole('slider', { name: 'Errors, by layer' }).press('Home');
  await app.button('Details').click();
  await app.shows('Accumulated', app.section('Error of step 1'));
  await app.button('Next step').click();
  await app.shows('The errors are of step 1');
});
