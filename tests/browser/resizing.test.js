import assert from 'node:assert/strict';
import { assemble, pageTest, sample } from './harness.js';

pageTest('the shapes of a fully convolutional model follow its input, into the saved file', async (app) => {
  await app.open(sample('segmenter'));
  // Other passes find more to do once the size is fixed.
  await app.tickOnly('fuse-relu');
  await app.shows('fuse-relu', app.rows('Steps'));
  const steps = await app.stepCount();
  await app.button('Details').click();
  await app.shows('N×H×W×3', app.section('Outputs'));
  await app.button('Last step').click();
  await app.painted(steps);

  await app.resize('image', '(2, 65, 48, 3)');
  await app.shows('2×65×48×3', app.section('Outputs'));
  await app.painted(steps);
  assert.equal(await app.stepCount(), steps);
  await app.button('First step').click();
  await app.painted(0);
  await app.follow('image');
  await app.follow('CONV_2D');
  // Stride 2 with SAME padding halves a size, rounding up.
  await app.shows('2×33×24×8', app.section('Outputs'));
  const saved = await app.save();

  await app.button('Reset to ?×?×?×3').click();
  await app.shows('N×((H + 1) // 2)×((W + 1) // 2)×8', app.section('Outputs'));
  await app.open(saved);
  await app.shows('2×65×48×3', app.section('Outputs'));
});

pageTest(
  'a classifier at another size names the operator that fails, and the constant',
  async (app, page) => {
    await app.open(sample('classifier'));
    await app.resize('image', '1x192x192x3');
    const failure = app.sidebar.getByRole('alert');
    // Two strides of 2 and a pool of 6 leave 8×8×16 values, where the RESHAPE wants 256.
    assert.match(
      await failure.textContent(),
      /RESHAPE "head\/flat" cannot run at this size.*1024.*head\/flat_shape/,
    );
    await app.button('1 error').waitFor();
    await failure.getByRole('button', { name: 'Show operator' }).click();
    await app.details.getByRole('heading', { name: 'RESHAPE' }).waitFor();
    await failure.getByRole('button', { name: 'Show tensor' }).click();
    await app.details.getByRole('heading', { name: 'head/flat_shape' }).waitFor();
    await app.button('Save model').click();
    await app.shows('The model was not saved');

    await app.resize('image', '1x96x96x3');
    await page.getByRole('button', { name: 'Problems 0' }).waitFor();
    assert.equal(await failure.count(), 0);
  },
);

pageTest('a bad shape says why, and changes nothing', async (app, page) => {
  await app.open(sample('classifier'));
  await app.button('Next step').click();
  await app.painted(1);
  await app.resize('image', '1x1.5x3');
  await app.shows('"1.5" is neither a size', app.sidebar);
  await app.painted(1);
  await page.keyboard.press('Escape');
  assert.equal(await page.getByLabel('Shape of image').inputValue(), '1×96×96×3');
});

pageTest("an input's details take names, and list the conditions on them", async (app) => {
  await app.open(assemble('in x: f32[1,8,4,3]\ny = SPACE_TO_DEPTH(x) block_size=4\nout y'));
  await app.button('Details').click();
  await app.follow(/^x$/);
  await app.resize('x', '1,rows,4,3', app.details);
  await app.shows('rows must be a multiple of 4.', app.details);
  await app.shows('rows must be a multiple of 4.', app.sidebar);
});
