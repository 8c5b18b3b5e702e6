import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, pageTest } from './harness.js';

/** For each of the batch: 16 × 4 × 27 = 1,728 MACs, and then 64 × 50 = 3,200. */
const MODEL = `
  in image: f32[?,8,8,3]
  const filter: f32[4,3,3,3] = random
  const weights: f32[50,64] = random
  conv = CONV_2D(image, filter, [0.1,0.2,0.3,0.4]) stride=2
  relu = RELU(conv)
  scores = FULLY_CONNECTED(relu, weights, _)
  out scores`;

pageTest('the cost table sorts, leads to an operator, follows the steps and exports', async (app, page) => {
  await app.open(assemble(MODEL));
  await app.button('Details').click();
  await app.button('Cost').click();
  const tab = page.getByRole('region', { name: 'Cost', exact: true });
  await app.shows('4928 * N', tab);
  const first = app.rows('Cost by operator').first();
  await app.shows('FULLY_CONNECTED', first);
  await app.button('Live').click();
  await first.getByText('CONV_2D').click();
  await app.shows('1728 * N', app.section('Operator cost'));
  await tab.getByLabel('N =').fill('10');
  await page.keyboard.press('Tab');
  await app.shows('49.3 k', tab);

  await app.button('Overview').click();
  await app.button('Cost').click();
  await app.button('Next step').click();
  await app.shows('Saves 1 operator, 256 * N bytes written.', page.locator('footer'));
  await app.shows('−2.56 kB', tab);
  assert.match(await app.rows('Cost by operator').last().textContent(), /^op2FULLY_CONNECTED/);
  const [download] = await Promise.all([page.waitForEvent('download'), app.button('Export CSV').click()]);
  assert.match(readFileSync(await download.path(), 'utf8'), /\n1,"FULLY_CONNECTED","scores",32000,/);
});

pageTest('cost colours the graph, and the memory chart leads to the live tensors', async (app, page) => {
  await app.open(assemble(MODEL));
  await app.button('Cost').click();
  await page.getByLabel('Colour by').selectOption('MACs');
  await app.button('Zoom to fit').click();
  await page.waitForFunction(() => {
    const canvas = document.querySelector('.graph-panes > canvas');
    const hottest = getComputedStyle(canvas).getPropertyValue('--graph-tint-heat-5');
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const pixel = new Uint8Array([...hottest.match(/\w\w/g).map((hex) => Number.parseInt(hex, 16)), 255]);
    return new Uint32Array(data.buffer).includes(new Uint32Array(pixel.buffer)[0]);
  });

  await app.button('Memory').click();
  await app.shows('768 B', app.rows('Live tensors').first());
  const chart = page.getByRole('slider', { name: 'Live memory' });
  await chart.press('End');
  assert.equal(await chart.getAttribute('aria-valuetext'), '456 B at FULLY_CONNECTED scores');
  await app.rows('Live tensors').getByText('scores').click();
  await app.button('Details').click();
  await app.shows('N×50', app.details);
});
