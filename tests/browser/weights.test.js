import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, pageTest } from './harness.js';

// The element of `table` at place p is p % 7.
const MODEL = `
  in x: f32[1,3]
  const table: i8[2,500,300] = 0 1 2 3 4 5 6
  const packed: i4[2,3]@0.5/0.25,0,0 = 1 2 3 4 0 -8
  kernel = DEQUANTIZE(packed)
  y = FULLY_CONNECTED(x, kernel, [0.5,1.5])
  out y, table`;

async function openWeights(app, page) {
  await app.open(assemble(MODEL));
  await app.button('Weights').click();
  const tab = page.getByRole('region', { name: 'Weights' });
  const grid = tab.getByRole('grid');
  const showsValue = (text) =>
    tab.getByTestId('exact-value').getByText(`= ${text}`, { exact: true }).waitFor();
  return { tab, grid, showsValue };
}

pageTest('the grid holds only what is in view, on any two axes', async (app, page) => {
  const { tab, grid, showsValue } = await openWeights(app, page);
  await showsValue(0);
  await grid.press('Control+End');
  await showsValue((499 * 300 + 299) % 7);
  await grid.getByRole('rowheader', { name: '499' }).waitFor();
  assert.ok((await grid.getByRole('gridcell').count()) < 1000);
  await tab.getByLabel('Index on axis 0').fill('1');
  await showsValue((2 * 500 * 300 - 1) % 7);
  await tab.getByLabel('Columns').selectOption('0');
  await grid.getByRole('row', { name: `499 ${149_999 % 7} ${299_999 % 7}` }).waitFor();
  await grid.evaluate((element) => element.scrollTo(0, 0));
  await grid.getByRole('row', { name: `0 ${299 % 7} ${150_299 % 7}`, exact: true }).waitFor();
  await app.shows('42,858 (14.3%)', tab);
});

pageTest("an operator's weights are found, dequantized and exported", async (app, page) => {
  const { tab, grid } = await openWeights(app, page);
  await app.rows('Constants').filter({ hasText: 'packed' }).click();
  await grid.getByRole('row', { name: '1 4 0 -8' }).waitFor();
  await app.rows('Constants').filter({ hasText: '1.5' }).click();
  await app.button('Close the drawer').click();
  await app.button('Details').click();
  await app.follow('Open in Weights');
  await app.follow('FULLY_CONNECTED');
  await tab.getByRole('group', { name: 'Operand' }).getByRole('button').first().click();
  await app.button('Dequantized').click();
  await grid.getByRole('row', { name: '1 1.000 0 -2.000' }).waitFor();
  await app.shows('0.2500 to 0.5000', tab);
  const [download] = await Promise.all([page.waitForEvent('download'), app.button('Export .npy').click()]);
  assert.match(download.suggestedFilename(), /^model\.t\d+\.packed\.dequantized\.npy$/);
  const values = new Float32Array(new Uint8Array(readFileSync(await download.path()).subarray(128)).buffer);
  assert.deepEqual([...values], [0.5, 1, 1.5, 1, 0, -2]);
});
