import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';
import { chain } from './models.js';

pageTest('of a thousand steps, only those in view are rendered', async (app) => {
  await app.open(chain(1000));
  await app.button('Last step').click();
  await app.painted(1000);
  const chosen = app.rows('Steps').and(app.page.getByRole('row', { selected: true }));
  await app.shows(/^1000$/, chosen);
  // Step 0 and the group's heading come first.
  assert.equal(await chosen.getAttribute('aria-rowindex'), '1002');
  assert.ok((await app.rows('Steps').count()) < 50);
});

pageTest('among hundreds of subgraphs, one is found by its name', async (app, page) => {
  const part = (n) => `graph part${n}\nin x: f32[2]\ny = NEG(x)\nout y`;
  await app.open(assemble(Array.from({ length: 300 }, (_, n) => part(n)).join('\n')));
  await app.button('Details').click();
  await app.button('Subgraph').click();
  await app.shows('1: part1', app.rows('Subgraphs'));
  assert.ok((await app.rows('Subgraphs').count()) < 50);
  await page.getByLabel('Find a subgraph').fill('PART277');
  await page.keyboard.press('Enter');
  await app.details.getByRole('heading', { name: 'part277' }).waitFor();
  await page.getByRole('listbox', { name: 'Subgraphs' }).waitFor({ state: 'detached' });
});
