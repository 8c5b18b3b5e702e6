import assert from 'node:assert/strict';
import { awaitPatches, graphCanvas, patches } from './canvas.js';
import { assemble, pageTest } from './harness.js';

/** Four operators a block. Only the block `fusing` has a RELU, and it is its only node of that colour. */
function blocks(count, fusing) {
  const block = (n) => {
    const [p, x] = [`block_${n}`, n === 0 ? 'x' : `block_${n - 1}/y`];
    const third = n === fusing ? 'RELU' : 'SIN';
    return `${p}/a = COS(${x}); ${p}/b = ADD(${p}/a, ${x}); ${p}/c = ${third}(${p}/b); ${p}/y = MUL(${p}/c, ${x})`;
  };
  const body = Array.from({ length: count }, (_, n) => block(n)).join('\n');
  return assemble(`in x: f32[4]\n${body}\nout block_${count - 1}/y`);
}

pageTest('a step in a large graph folds it, and opens the group that changed', async (app, page) => {
  await app.open(blocks(600, 300));
  await page.getByRole('button', { name: 'Operators', pressed: true }).waitFor();
  await app.button('Next step').click();
  await app.painted(1);
  await page.getByRole('button', { name: 'Groups', pressed: true }).waitFor();
  assert.equal((await awaitPatches(graphCanvas(page), 'activation', [0, 0.5])).length, 1);
  // The other 599 blocks are two cards, so the three operators that are left are all that the pane has.
  await app.button('Zoom to fit').click();
  await page.getByRole('img', { name: 'Minimap' }).waitFor({ state: 'hidden' });
  assert.ok((await patches(graphCanvas(page), 'math', [0.5, 1])).length <= 6);
});

pageTest('following a link into a closed group opens it', async (app, page) => {
  await app.open(blocks(4, 3));
  await app.button('Groups').click();
  const canvas = graphCanvas(page);
  await awaitPatches(canvas, 'group');
  assert.deepEqual(await patches(canvas, 'activation'), []);
  await app.button('Details').click();
  await app.follow('block_3/y');
  await awaitPatches(canvas, 'activation');
});
