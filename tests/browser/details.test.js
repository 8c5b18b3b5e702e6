import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

pageTest('links walk the graph, and show shapes, options and values on the way', async (app) => {
  await app.open(
    assemble(`
      in image: f32[?,9,9,3]
      const weights: f32[2,3,3,3] = 0.25 -8
      const offsets: f32[2] = 1.5 2.5
      features: f32[1,7,7,2] = CONV_2D(image, weights, offsets) stride=2 padding=VALID
      boxes: f32[1,4] = CUSTOM:Decode(features)
      out boxes`),
  );
  await app.button('Details').click();
  await app.shows('not inferred', app.section('Outputs'));
  await app.follow('image');
  await app.follow('CONV_2D');
  await app.shows('N×4×4×2', app.section('Outputs'));
  await app.shows('1.5, 2.5', app.section('Inputs'));
  await app.shows('VALID', app.section('Options'));
  await app.follow('weights');
  await app.shows('0.25 -8.0 0.25', app.section('Values'));
  await app.follow('CONV_2D');
  await app.follow('features');
  assert.match(await app.section('Shape and type').textContent(), /Inferred.*N×4×4×2.*Stored.*1×7×7×2/);
});

pageTest('a selection follows its node through a step, which it then names', async (app) => {
  await app.open(assemble('in x: f32[4]\nsum = ADD(x, x)\ny = RELU6(sum)\nout y'));
  await app.button('Details').click();
  await app.follow(/^x$/);
  await app.follow('ADD');
  await app.shows('NONE', app.section('Options'));
  await app.button('Next step').click();
  await app.shows('RELU6', app.section('Options'));
  await app.shows('Written by step 1, fuse-relu', app.details);
});

pageTest("a model's text stays text", async (app, page) => {
  const markup = '<marquee>x</marquee>';
  const { buffer } = assemble(`in ${markup}: f32[4]\ny = ABS(${markup})\nout y`);
  await app.open({ name: '..<marquee>\u202eexe.tflite', buffer });
  await app.button('Details').click();
  await app.shows(markup, app.details);
  await app.button('Overview').click();
  await app.shows(markup, page.getByRole('region', { name: 'Overview', exact: true }));
  assert.equal(await page.locator('marquee').count(), 0);
  assert.match(await page.getByRole('heading', { level: 1 }).textContent(), /\\u\{202e\}exe/);
  assert.equal((await app.save()).name, '_marquee__exe.tflite');
});

pageTest('a tensor says why it has its shape, and where each symbol comes from', async (app) => {
  await app.open(
    assemble(`
      in x: f32[?,6]
      in count: i32[]
      const shape: i32[2] = -1 2
      pairs = RESHAPE(x, shape)
      steps = RANGE(0, count, 1)
      out pairs, steps`),
  );
  await app.button('Details').click();
  await app.follow('pairs');
  const why = app.section('Why this shape');
  assert.match(await why.textContent(), /RESHAPE "pairs".*N×6.*= -1, 2.*N is axis 0 of the input "x"/);
  await app.follow('"x"');
  await app.shows('the file states it', why);

  await app.page.keyboard.press('Escape');
  await app.button('Details').click();
  await app.follow('steps');
  await app.shows(/is axis 0 of "steps".*the values of "count"/, why);
});

pageTest('an unknown rank leads to the tensor at which it was lost', async (app) => {
  await app.open(assemble('in x: f32[2]\nlost = CUSTOM:Mystery(x)\nkept = ABS(lost)\ny = NEG(kept)\nout y'));
  await app.button('Details').click();
  await app.follow(/^y$/);
  await app.shows(/rank is unknown from "lost".*Only the file could say/, app.section('Why this shape'));
});
