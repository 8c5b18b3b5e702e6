import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

const BLOCKS = 'in x: f32[1,8,8,1]; a = SPACE_TO_DEPTH(x) block_size=8; b = ADD(a, 1.0); y = RELU(b); out y';

pageTest('a size that fails says which would do, and is forgotten with the size', async (app, page) => {
  await app.open(assemble(BLOCKS));
  await app.resize('x', '1x9x8x1');
  await app.shows('cannot run at this size', app.sidebar);
  await app.shows('H must be a multiple of 8.', app.sidebar);
  await app.button('Save model').click();
  await app.shows('The model was not saved');

  await app.resize('x', '1x16x8x1');
  await page.getByRole('button', { name: 'Problems 0' }).waitFor();
  assert.equal(await page.getByText(/cannot run at this size/i).count(), 0);

  await app.resize('x', '1,rows,8,1');
  await app.shows('rows must be a multiple of 8.', app.sidebar);
});

pageTest('sizes that mix a batch, break a loop, outgrow code or empty a tensor are refused', async (app) => {
  const inputs = 'in i: i32[]; in x: f32[1,4]; in h: f32[1,4]';
  const cases = [
    [
      'in x: f32[1,4]; const rows: i32[3] = 1 -1 2; a = RESHAPE(x, rows); y = CONCATENATION(a, a) axis=1; out y',
      '3x4',
      /interleaves the items.*"rows" = \[1, -1, 2\]/,
    ],
    [
      `in x: f32[1,4]; const state: f32[1,4] = 0
      n, same, y = WHILE(0, x, state) cond_subgraph_index=1 body_subgraph_index=2; out y
      graph cond; ${inputs}; go = LESS(i, 6); out go
      graph body; ${inputs}; next = ADD(i, 1); j = CONCATENATION(x, h) axis=1; new = ADD(h, x); out next, x, new`,
      '3x4',
      /first round.*"state"/,
    ],
    ['in x: f32[1,4]; y: f32[1,2] = CUSTOM:ethos-u(x); out y', '1x8', /compiled for an Ethos-U/],
    [
      'in x: f32[1,7,7,1]; p = MAX_POOL_2D(x) filter=7 padding=VALID; y = RESHAPE(p, [1]); out y',
      '1x3x3x1',
      /MAX_POOL_2D.*7×7 window/,
    ],
  ];
  for (const [index, [model, shape, cause]] of cases.entries()) {
    await app.open({ ...assemble(model), name: `${index}.tflite` });
    await app.page.getByRole('heading', { name: `${index}.tflite` }).waitFor();
    await app.resize('x', shape);
    assert.match(await app.sidebar.getByRole('alert').textContent(), cause);
    await app.button('Save model').click();
    await app.shows('The model was not saved');
  }
});

pageTest('problems are those of the step on screen', async (app, page) => {
  await app.open(assemble('in x: f32[2,3]; unread: f32[1,2,3] = ABS(x); y = NEG(x); out y'));
  await page.getByRole('button', { name: 'Problems 1' }).waitFor();
  await app.button('Last step').click();
  await page.getByRole('button', { name: 'Problems 0' }).waitFor();
  await app.button('Previous step').click();
  await page.getByRole('button', { name: 'Problems 1' }).waitFor();
});

pageTest('Save takes a size that was typed but not entered, or says why it cannot', async (app, page) => {
  await app.open(assemble(BLOCKS));
  const field = app.sidebar.getByLabel('Shape of x');
  let downloads = 0;
  page.on('download', () => downloads++);
  await field.fill('1x1.5x8x1');
  await app.button('Save model').click();
  await app.shows('The model was not saved');
  await app.shows('"1.5" is neither a size', app.sidebar);

  await field.fill('1x16x24x1');
  await app.pick({ ...(await app.save()), name: 'saved.tflite' });
  await page.getByRole('heading', { name: 'saved.tflite' }).waitFor();
  assert.deepEqual([await field.inputValue(), downloads], ['1×16×24×1', 1]);
});

pageTest('the step keys work again after Enter or Esc in a shape field', async (app, page) => {
  await app.open(assemble(BLOCKS));
  await app.resize('x', '1x16x8x1');
  await app.button('Reset to 1×8×8×1').waitFor();
  await page.keyboard.press('ArrowRight');
  await app.painted(1);
  await app.sidebar.getByLabel('Shape of x').press('Escape');
  await page.keyboard.press('ArrowLeft');
  await app.painted(0);
});

async function endCutAt(app, name) {
  await app.page.keyboard.press('Control+f');
  await app.page.getByLabel('Find operators and tensors').fill(name);
  await app.rows('Results').first().click();
  await app.section('Outputs').getByRole('button', { name, exact: true }).click();
  await app.button('End a cut here').click();
}

pageTest('a cut lists the outputs that it drops, and keeps them on request', async (app, page) => {
  await app.open(
    assemble(`in x: f32[4]; in old: f32[4]; sum = ADD(x, old); state = TANH(sum)
      scores = NEG(sum); best = ABS(scores); out best, state`),
  );
  await endCutAt(app, 'scores');
  await app.shows('Keeps 2 of 4 operators');
  const dropped = page.getByRole('region', { name: 'Dropped outputs' });
  assert.match(await dropped.textContent(), /best.*past the cut.*state/s);
  await app.shows('This drops 1 output beside the part');
  await app.button('Keep 1 output').click();
  await app.shows('Keeps 3 of 4 operators');
  assert.doesNotMatch(await dropped.textContent(), /state/);
});

pageTest('a cut in progress outlasts a point chosen in another subgraph', async (app) => {
  await app.open(
    assemble(`in x: f32[4]; early = NEG(x); y = CALL(early) subgraph=1; out y
      graph callee; in p: f32[4]; q = ABS(p); inner = EXP(q); r = TANH(inner); out r`),
  );
  await endCutAt(app, 'early');
  await app.shows('Keeps 1 of 5 operators');
  await endCutAt(app, 'inner');
  await app.shows('Keeps 2 of 5 operators');
  await app.button('Subgraph 0').click();
  await app.shows('Keeps 1 of 5 operators');
  await app.button('Subgraph 1').waitFor();
});
