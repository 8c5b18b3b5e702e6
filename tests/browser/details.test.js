import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

const follow = (app, name) => app.details.getByRole('button', { name }).click();
const section = (app, name) => app.details.getByRole('region', { name, exact: true });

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
  await app.shows('not inferred', section(app, 'Outputs'));
  await follow(app, 'image');
  await follow(app, 'CONV_2D');
  await app.shows('N×4×4×2', section(app, 'Outputs'));
  await app.shows('1.5, 2.5', section(app, 'Inputs'));
  await app.shows('VALID', section(app, 'Options'));
  await follow(app, 'weights');
  await app.shows('0.25 -8.0 0.25', section(app, 'Values'));
  await follow(app, 'CONV_2D');
  await follow(app, 'features');
  assert.match(await section(app, 'Shape and type').textContent(), /Inferred.*N×4×4×2.*Stored.*1×7×7×2/);
});

pageTest('a selection follows its node through a step, which it then names', async (app) => {
  await app.open(assemble('in x: f32[4]\nsum = ADD(x, x)\ny = RELU6(sum)\nout y'));
  await app.button('Details').click();
  await follow(app, /^x$/);
  await follow(app, 'ADD');
  await app.shows('NONE', section(app, 'Options'));
  await app.button('Next step').click();
  await app.shows('RELU6', section(app, 'Options'));
  await app.shows('Written by step 1, fuse-relu', app.details);
});

pageTest("a model's text stays text", async (app, page) => {
  const markup = '<marquee>x</marquee>';
  const { buffer } = assemble(`in ${markup}: f32[4]\ny = ABS(${markup})\nout y`);
  await app.open({ name: '<marquee>.tflite', buffer });
  await app.button('Details').click();
  await app.shows(markup, app.details);
  assert.equal(await page.locator('marquee').count(), 0);
});
