import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { audit } from './audit.js';
import { assemble, pageTest } from './harness.js';
import { png } from './png.js';

// The reds are 10, 20, 30 and 40. Green and blue are the same everywhere.
const PHOTO = png(
  'photo.png',
  [
    [10, 20],
    [30, 40],
  ].map((row) => row.map((red) => [red, 200, 100, 255])),
);

const shownValue = (page, text) =>
  page.getByTestId('exact-value').getByText(`= ${text}`, { exact: true }).waitFor();

pageTest('a dropped photo is fed, and each tensor can be read and exported', async (app, page) => {
  await app.open(
    assemble(`
      in image: f32[1,2,2,3]
      sum = ADD(image, [1.0,-250.0,0.0])
      bright = RELU(sum)
      small: i8@0.25,0 = QUANTIZE(bright)
      scores = MEAN(bright, [1,2])
      out scores, small`),
  );
  await app.drop(PHOTO);
  await app.field('Pixels').selectOption('0 to 255');
  const classes = page.getByRole('list', { name: 'Top classes' }).getByRole('listitem');
  await classes.getByText('100.0').waitFor();
  assert.deepEqual(await classes.allTextContents(), ['Index 2  100.0', 'Index 0  26.00', 'Index 1  0']);
  const preview = page.getByRole('img', { name: 'as the model sees it' }).locator('canvas');
  const corner = await preview.evaluate((canvas) => [
    ...canvas.getContext('2d').getImageData(1, 1, 1, 1).data,
  ]);
  assert.deepEqual(corner, [40, 200, 100, 255]);
  assert.deepEqual(await audit(page), []);

  // 127 steps of 0.25 end at 31.75, which the four blues and the last red pass.
  await page.getByRole('button', { name: '41.7% of its values are clipped at the top' }).click();
  await page.getByRole('button', { name: '0: 11 to 32' }).press('Enter');
  await page.getByRole('row', { name: '1 31.00 31.75' }).waitFor();
  await app.button('Stored').click();
  await shownValue(page, (10 + 1) / 0.25);
  const [download] = await Promise.all([page.waitForEvent('download'), app.button('Export .npy').click()]);
  assert.deepEqual(
    [...readFileSync(await download.path()).subarray(-12)],
    [44, 0, 127, 84, 0, 127, 124, 0, 127, 127, 0, 127],
  );

  await app.button('Next step').click();
  await app.shows('The values are of step 0');
  await app.button('Run again').click();
  await app.shows(/^3 operators in/);
});

pageTest('several files are samples, and one that does not fit is named', async (app, page) => {
  await app.open(assemble('in x: f32[2]; root = SQRT(x); y = NEG(root); out y'));
  const raw = (name, ...values) => ({ name, buffer: Buffer.from(Float32Array.from(values).buffer) });
  await app.pick(raw('a.bin', 4, 9), raw('b.bin', 16, -1), PHOTO);
  await app.shows('Index 0  -2.000');
  await app.button('Next sample').click();
  await page.getByRole('button', { name: 'SQRT "root" The first NaN is here, in 1 of 2' }).waitFor();
  await app.field('Colour by').selectOption('Values');
  await app.shows('NaN', page.getByRole('list', { name: 'Legend' }));
  await app.button('Next sample').click();
  assert.match(
    await page.getByRole('alert').textContent(),
    /^Cannot feed photo\.png The picture is 2×2, but input "x" is FLOAT32 2/,
  );
  await app.state('drawn');
});

pageTest('an endless run leaves the page free, and can be cancelled', async (app, page) => {
  await app.open(
    assemble(`
      in x: f32[1]
      sum = ADD(x, x)
      start = RELU(sum)
      y = WHILE(start) cond_subgraph_index=1 body_subgraph_index=2
      out y
      graph condition
      in a: f32[1]
      goes_on = LESS(a, 100.0)
      out goes_on
      graph body
      in b: f32[1]
      slow = TILE(b, [100000])
      next = REDUCE_MIN(slow, [0]) keep_dims=true
      out next`),
  );
  await app.button('Run').click();
  await app.button('Run model').click();
  await app.shows('Seeded values from');
  await app.button('Next step').click();
  await app.painted(1);
  await app.button('Cancel').click();
  await app.shows('The run was cancelled.');
  // From 60 the loop starts at 120, and so never turns.
  await app.pick({ name: 'x.bin', buffer: Buffer.from(Float32Array.of(60).buffer) });
  await app.button('Run again').waitFor();
  await app.button('Values').click();
  await shownValue(page, '120.0');
});
