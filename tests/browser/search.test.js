import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

const chain = Array.from({ length: 200 }, (_, n) => `wave${n + 1} = SIN(wave${n})`).join('\n');
const MODEL = `in wave0: f32[2,3]\n${chain}\nsum = ADD(wave200, wave0); top = RELU(sum); out top
  graph other
  in y: f32[5]; far = RELU(y); out far`;

pageTest('a search goes through its results, in every subgraph, as of the drawn step', async (app, page) => {
  await app.open(assemble(MODEL));
  await page.keyboard.press('Control+f');
  const field = page.getByLabel('Find operators and tensors');
  await field.fill('relu');
  await field.press('Enter');
  await app.shows('1 of 2');
  await app.shows('op201', app.details);
  await field.press('Enter');
  await app.shows('far', app.details);
  assert.equal(await page.getByLabel('Subgraph', { exact: true }).inputValue(), '1');

  await field.fill('sin [2, 3]');
  await field.press('Shift+Enter');
  await app.shows('200 of 200');
  await app.shows('wave200', app.rows('Results').last());
  assert.ok((await app.rows('Results').count()) < 50);

  await field.fill('add relu');
  await app.shows('Nothing matches');
  await app.button('Next step').click();
  await app.shows('1 result after step 1');
  await field.press('Escape');
  await app.sidebar.waitFor();
});
