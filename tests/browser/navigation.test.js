import assert from 'node:assert/strict';
import { awaitPatches, graphCanvas, minimap, nextFrame, patches, scroll } from './canvas.js';
import { assemble, pageTest } from './harness.js';

const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const negations = (name, count) => lines(count, (n) => `${name}${n + 1} = NEG(${name}${n})`);

/** Two RELUs to fuse with a pool between them, and far below, a third. The pool is the only node of its colour. */
async function openLadder(app) {
  await app.open(
    assemble(`
      in a0: f32[1,4,4,1]
      ${negations('a', 3)}
      sum = ADD(a3, a3)
      first = RELU(sum)
      pooled = MAX_POOL_2D(first) padding=SAME stride_w=1 stride_h=1 filter_width=1 filter_height=1
      product = MUL(pooled, pooled)
      b0 = RELU(product)
      ${negations('b', 40)}
      difference = SUB(b40, b39)
      last = RELU(difference)
      out last`),
  );
  await app.tickOnly('fuse-relu');
  await app.settles(3);
}

pageTest(
  'a step brings its change to the middle, in one pane or two, and after a resize',
  async (app, page) => {
    await page.emulateMedia({ reducedMotion: 'reduce' });
    await openLadder(app);
    const canvas = graphCanvas(page);
    const step = async (number) => {
      await app.button('Next step').click();
      await app.painted(number);
    };
    const assertCentral = async (token, part) => {
      const { y, height } = await canvas.boundingBox();
      const found = await patches(canvas, token, part);
      const middle = (found[0].top + found.at(-1).bottom) / 2;
      assert.ok(Math.abs(middle - y - height / 2) < height / 5, `${token} is at ${middle}`);
    };
    await scroll(page, 300);
    await step(1);
    await assertCentral('changed-soft', [0.5, 1]);
    await step(2);
    await assertCentral('removed-soft', [0, 0.5]);
    await app.button('Overview').click();
    await nextFrame(page);
    await nextFrame(page);
    await assertCentral('changed-soft', [0.5, 1]);
    await app.button('Close the drawer').click();

    await app.button('One graph').click();
    await page.getByRole('heading', { name: 'After' }).waitFor({ state: 'detached' });
    await step(3);
    assert.deepEqual(await patches(canvas, 'pool'), []);
    await assertCentral('activation');
  },
);

pageTest('the minimap shows the change, moves the view, and hides when all is in view', async (app, page) => {
  await openLadder(app);
  await app.button('Last step').click();
  await app.painted(3);
  const [tick] = await awaitPatches(minimap(page), 'removed');
  const { x, y, width, height } = await minimap(page).boundingBox();
  assert.ok(tick.top > y + 0.9 * height, 'the last RELU is at the bottom');

  const isShown = async (token) => {
    await nextFrame(page);
    return (await patches(graphCanvas(page), token)).length > 0;
  };
  await page.mouse.move(x + width / 2, y + 4);
  await page.mouse.down();
  assert.deepEqual([await isShown('pool'), await isShown('removed')], [true, false]);
  await page.mouse.move(x + width / 2, tick.top);
  await page.mouse.up();
  assert.deepEqual([await isShown('pool'), await isShown('removed')], [false, true]);

  await page.mouse.wheel(0, -10_000);
  await page.mouse.wheel(0, 700);
  await awaitPatches(graphCanvas(page), 'pool');

  await app.button('Zoom to fit').click();
  await minimap(page).waitFor({ state: 'detached' });
});

pageTest('markers count the ends of a tensor that are out of view, and lead to them', async (app, page) => {
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await app.open(
    assemble(`
      in x: f32[4]
      const k: f32[4] = random
      a0 = ABS(x)
      ${negations('a', 30)}
      b0 = ADD(a30, a0)
      ${negations('b', 30)}
      scaled = MUL(b30, k)
      c0 = SUB(scaled, a0)
      ${negations('c', 30)}
      y = DIV(c30, k)
      out y
      out a0`),
  );
  const markers = page.getByRole('navigation', { name: 'Out of view' }).getByRole('button');
  const follow = async (name, expected) => {
    await app.button(name).click();
    await nextFrame(page);
    assert.deepEqual(await markers.allTextContents(), expected);
  };
  await app.button('Details').click();
  await app.follow('a0');
  await markers.first().waitFor();
  await scroll(page, -1000);
  await scroll(page, 1400);
  assert.deepEqual(await markers.allTextContents(), ['↑ Abs', '↑ 1 reader, 1 output', '↓ 2 readers']);
  await follow('↓ 2 readers', ['↑ Abs', '↑ 1 reader, 1 output', '↓ Sub']);
  await follow('↑ Abs', ['↓ 2 readers']);

  // A constant has rows, and no edges.
  await follow('↓ 2 readers', ['↑ Abs', '↑ 1 reader, 1 output', '↓ Sub']);
  await follow('↓ Sub', ['↑ Abs', '↑ 2 readers, 1 output']);
  await graphCanvas(page).click();
  await app.follow('scaled');
  await app.follow(/^k$/);
  await app.button('↓ Div').waitFor();
});
