import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

/** Whether the graph has a pixel of exactly this colour. */
const isPainted = (colour) => {
  const canvas = document.querySelector('canvas');
  const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).includes(colour);
};
const [RED, AMBER] = [0xff3d30d1, 0xff0078b9];

pageTest('problems are counted, marked, listed, and shown at their place', async (app, page) => {
  await app.open(assemble('in x: f32[2,3]\ny = ABS(x)\nout y'));
  await page.getByRole('button', { name: 'Problems 0' }).waitFor();
  assert.deepEqual(
    [await page.evaluate(isPainted, RED), await page.evaluate(isPainted, AMBER)],
    [false, false],
  );

  await app.open(
    assemble(`
      in x: f32[2,3]
      in other: f32[4]
      padded: f32[1,2,3] = ABS(x)
      sum = ADD(padded, other)
      out sum`),
  );
  await page.waitForFunction(isPainted, RED);
  await page.waitForFunction(isPainted, AMBER);
  await app.button('1 error').click();
  await app.shows(/ADD "sum" cannot run/, app.details);
  assert.equal(await app.rows('Problems').count(), 2);
  await app.rows('Problems').filter({ hasText: 'Warning' }).click();
  await app.details.getByRole('heading', { name: 'ABS' }).waitFor();
  await app.follow('Show tensor');
  await app.details.getByRole('heading', { name: 'padded' }).waitFor();
  await app.shows('is stored as 1×2×3, but is 2×3', app.details);
});

pageTest('a damaged model is drawn, with its damage listed', async (app) => {
  const { name, buffer } = assemble(
    'in x: f32[2]\nin z: f32[2]\ny = ADD_N(z, x, z, x, z)\nw = ABS(y)\nout w',
  );
  const operands = buffer.indexOf(Buffer.from(new Int32Array([5, 1, 0, 1, 0, 1]).buffer));
  buffer.writeInt32LE(77, operands + 4);
  await app.open({ name, buffer });
  assert.equal(await app.operators(), '2 operators');
  await app.page.getByRole('button', { name: /^\d errors?/ }).click();
  await app.shows('reads tensor 77, which is out of range', app.rows('Problems'));
});
