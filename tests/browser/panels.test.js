import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, pageTest, sample } from './harness.js';

/** The notation has no semicolons or dots in names, so the name is written over a stand-in of its length. */
function renamed(notation, name) {
  const standIn = 'n'.repeat(name.length);
  const file = assemble(notation.replaceAll('NAME', standIn));
  file.buffer.write(name, file.buffer.indexOf(standIn));
  return file;
}

for (const [stored, shown] of [
  ['net/act_3/Relu;net/conv_3/BiasAdd;net/conv_3/BiasAdd/ReadVariableOp/resource', 'net/act_3/Relu'],
  ['app.nets.Encoder/torch.nn.modules.linear.Linear_q;12', 'Encoder/Linear_q;12'],
]) {
  pageTest(`every panel calls an operator ${shown}`, async (app, page) => {
    const file = renamed('in x: f32[4]; NAME = ADD(x, x); y = RELU(NAME); out y', stored);
    const exactly = (within) => within.getByText(shown, { exact: true }).first().waitFor();
    await app.open(file);
    await app.shows(`"${shown}"`, app.sidebar);
    await app.button('Cost').click();
    await exactly(app.rows('Cost by operator'));
    await app.button('Search').click();
    await page.getByLabel('Find operators and tensors').fill(shown);
    await exactly(app.rows('Results'));
    await app.rows('Results').first().click();
    await exactly(app.details.locator('header'));
    await app.follow(shown);
    await exactly(app.details.getByRole('heading'));
    await app.shows(stored, app.section('Full name'));

    await app.pick(file, { ...assemble('in x: f32[4]; y = RELU(x); out y'), name: 'other.tflite' });
    await exactly(app.rows('Differences'));
  });
}

pageTest('a constant goes by its layer, not by how it was read', async (app, page) => {
  const notation = 'in x: f32[16]; const NAME: f32[16] = random; y = ADD(x, NAME); out y';
  await app.open(renamed(notation, 'net/conv_3/BiasAdd/ReadVariableOp/resource'));
  await app.button('Weights').click();
  await app.shows('net/conv_3/BiasAdd/…', app.rows('Constants'));
  await page.getByRole('heading', { name: 'net/conv_3/BiasAdd/…' }).waitFor();
});

pageTest('in a subgraph, the tabs print numbers as the flags take them', async (app, page) => {
  await app.open(
    assemble(`in x: f32[4]; y = CALL(x) subgraph=1; out y
      graph callee; in p: f32[4]; const k: f32[4] = random; q = ADD(p, k); out q`),
  );
  await page.getByRole('combobox', { name: 'Subgraph' }).selectOption('1');
  await app.button('Weights').click();
  await app.shows('1:t1', app.rows('Constants'));
  await app.shows('1:t1', page.locator('.constant-title'));
  await app.button('Cost').click();
  await app.shows('1:op0', app.rows('Cost by operator'));
});

pageTest('a comparison is searched in both models', async (app, page) => {
  const model = (name, body) => ({ ...assemble(`in x: f32[4]; ${body}; y = TANH(top); out y`), name });
  await app.pick(
    model('a.tflite', 'old = SIN(x); sum = ADD(old, x); top = RELU(sum)'),
    model('b.tflite', 'top = ADD(x, x) act=RELU'),
  );
  await app.shows(/^Difference 1 of/);
  await page.keyboard.press('Control+f');
  const field = page.getByLabel('Find operators and tensors');
  await field.fill('add');
  await app.shows('2 results');
  assert.match(
    (await app.rows('Results').allTextContents()).join('|'),
    /left · op1.*sum.*\|.*right · op0.*top/,
  );
  await field.press('Enter');
  await app.shows('sum', app.section('Outputs'));
  await field.press('Enter');
  await app.shows('top', app.section('Outputs'));
  await field.fill('old');
  await field.press('Enter');
  await app.shows('Only in a.tflite', app.details);
  await field.press('Escape');
  await app.rows('Differences').first().waitFor();
});

// The element of `filter` at place p is p % 7, and its channel c has the scale c + 1.
const CONSTANTS = `in x: f32[4]
  const large: f32[40,40] = random
  const filter: i8[3,2,4,5]@1/2/3,0,0 = 0 1 2 3 4 5 6
  y = ABS(x); out y, large, filter`;

async function openFilter(app, page) {
  await app.open(assemble(CONSTANTS));
  await app.button('Weights').click();
  await app.rows('Constants').filter({ hasText: 'filter' }).click();
  await app.button('Dequantized').click();
  await page.getByLabel('Index on axis 0').fill('2');
}

pageTest('Weights keeps its constant, form, axes and cell through a change of tab', async (app, page) => {
  await openFilter(app, page);
  await page.getByLabel('Columns').selectOption('1');
  await page.getByLabel('Part to export').selectOption('axis 0');
  // With nothing selected, only the tab's own memory leads back to the constant.
  await page.getByLabel(/^The graph/).click({ position: { x: 5, y: 5 } });
  await app.button('Cost').click();
  await app.rows('Cost by operator').first().waitFor();
  await app.button('Weights').click();
  await app.shows(`= ${(80 % 7) * 3}`, page.getByTestId('exact-value'));
  assert.equal(await page.getByLabel('Columns').inputValue(), '1');
  assert.equal(await page.getByLabel('Part to export').inputValue(), 'axis 0');
});

pageTest('one channel of a constant is exported, on any axis', async (app, page) => {
  await openFilter(app, page);
  const exported = async (label) => {
    await page.getByLabel('Part to export').selectOption({ label });
    const [download] = await Promise.all([page.waitForEvent('download'), app.button('Export .npy').click()]);
    const bytes = readFileSync(await download.path());
    const values = [...new Float32Array(new Uint8Array(bytes.subarray(128)).buffer)];
    return { name: download.suggestedFilename(), shape: /'shape': \((.*?),? ?\)/.exec(bytes)[1], values };
  };
  const all = Array.from({ length: 120 }, (_, place) => (place % 7) * (Math.floor(place / 40) + 1));
  const first = await exported('Channel [2, :, :, :]');
  assert.deepEqual([first.shape, first.values], ['2,4,5', all.slice(80)]);
  await page.getByLabel('Index on axis 3').fill('4');
  const last = await exported('Channel [:, :, :, 4]');
  assert.deepEqual([last.shape, last.values], ['3,2,4', all.filter((_, place) => place % 5 === 4)]);
  const plane = await exported('Plane [2, 0, :, :]');
  assert.deepEqual([plane.shape, plane.values], ['4,5', all.slice(80, 100)]);
  assert.equal(new Set([first.name, last.name, plane.name]).size, 3);
});

/** A user must see at least this many of them from top to bottom, without scrolling. */
async function assertInView(items, least, message) {
  const count = () =>
    items.evaluateAll(
      (items) =>
        items.filter((item) => {
          const { left, top, bottom } = item.getBoundingClientRect();
          return [top + 2, bottom - 2].every((y) => item.contains(document.elementFromPoint(left + 20, y)));
        }).length,
    );
  // A list fills its rows a frame or more after it appears.
  for (let tries = 0; tries < 100 && (await count()) < least; tries++) await items.page().waitForTimeout(50);
  assert.ok((await count()) >= least, message);
}

for (const [width, height] of [
  [360, 640],
  [740, 340],
]) {
  pageTest(
    `at ${width}×${height} the steps, the cost and the weights are in view`,
    async (app, page) => {
      await assertInView(page.locator('.drop-zone .button'), 1);
      await app.open(sample('segmenter'));
      await app.stepCount();
      await app.button('Passes and steps').click();
      await assertInView(app.rows('Steps'), 1);
      await app.unfoldPasses();
      await assertInView(app.rows('Steps'), 1, 'unfolded passes leave room too');
      await app.button('Passes and steps').click();

      await app.button('Cost').click();
      await assertInView(app.rows('Cost by operator'), 2);
      await app.button('Weights').click();
      await app.shows('=', page.getByTestId('exact-value'));
      await assertInView(app.rows('Values'), 4);
      if (width < 620) await page.getByRole('button', { name: /^\d+ constants$/ }).click();
      await app.rows('Constants').nth(1).click();
      await assertInView(app.rows('Values'), 2);
    },
    { viewport: { width, height }, hasTouch: true, isMobile: true },
  );
}
