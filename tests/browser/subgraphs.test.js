import assert from 'node:assert/strict';
import { graphCanvas } from './canvas.js';
import { assemble, pageTest } from './harness.js';
import { branches } from './models.js';

const heading = (app, name) => app.details.getByRole('heading', { name, exact: true }).waitFor();
const back = (page) => page.getByRole('navigation', { name: 'Callers' }).getByRole('button').click();

pageTest('one click on a row opens a callee, and one leads back to its caller', async (app, page) => {
  await app.open(branches());
  await app.button('Details').click();
  await page.getByRole('combobox', { name: 'Subgraph' }).selectOption('1');
  await heading(app, 'doubled');
  await back(page);
  await heading(app, 'IF');

  // The caller is now in the middle, and its last row is just below that.
  const { x, y, width, height } = await graphCanvas(page).boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2 + 21);
  await heading(app, 'negated');
});

pageTest('the way back leads to the caller that was followed', async (app, page) => {
  await app.open(
    assemble(`
      in flag: bool[1]
      in x: f32[2]
      first = IF(flag, x) then_subgraph_index=1 else_subgraph_index=1
      second = IF(flag, first) then_subgraph_index=1 else_subgraph_index=1
      out second
      graph shared
      in a: f32[2]
      b = NEG(a)
      out b`),
  );
  await app.button('Details').click();
  await app.follow('second');
  await app.follow('IF');
  await app.section('Runs').getByRole('button').first().click();
  await heading(app, 'shared');
  await back(page);
  assert.match(await app.details.getByText(/^Builtin/).textContent(), /op1/);
});
