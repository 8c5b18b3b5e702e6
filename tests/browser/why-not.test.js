import assert from 'node:assert/strict';
import { graphCanvas } from './canvas.js';
import { assemble, pageTest, sample } from './harness.js';
import { openTwoPasses } from './models.js';

/** Whether the graph has a pixel of the colour that marks what is in the way. */
function marksBlocker(page) {
  return graphCanvas(page).evaluate((canvas) => {
    const colour = getComputedStyle(canvas).getPropertyValue('--blocker');
    const [red, green, blue] = colour.match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.some(
      (value, at) => at % 4 === 0 && value === red && data[at + 1] === green && data[at + 2] === blue,
    );
  });
}

pageTest('equal reasons are grouped, and each leads to what is in the way', async (app, page) => {
  await app.open(
    assemble(`
      in x: f32[4]
      doubled = ADD(x, x)
      fused = RELU(doubled)
      difference = SUB(fused, x)
      first = RELU(difference)
      product = MUL(first, x)
      second = RELU6(product)
      out second, product, difference`),
  );
  await app.tickOnly('fuse-relu');
  await page.getByRole('button', { name: 'Not applied 2' }).click();
  await app.button('Places of fuse-relu').waitFor();
  assert.equal(await app.rows('Not applied').count(), 1);
  assert.equal(await marksBlocker(page), false);
  await app.button('Places of fuse-relu').click();
  await app.rows('Not applied').filter({ hasText: 'second' }).click();
  await app.painted(1);
  await app.details.getByRole('heading', { name: 'RELU6' }).waitFor();
  assert.equal(await marksBlocker(page), true);

  // The MUL writes the tensor that is in the way, so it lists the rewrite too.
  await app.section('Inputs').getByRole('button', { name: 'product' }).click();
  await app.follow(/^MUL/);
  await app.shows('"product"', app.section('Nearly applied'));
  assert.equal(await marksBlocker(page), false);
  await app.follow('Show what is in the way');
  await app.details.locator('[aria-current=true]').waitFor();
  assert.equal(await marksBlocker(page), true);
});

pageTest(
  'one click switches the target, and goes to the end of the steps that this allows',
  async (app, page) => {
    await app.open(sample('style-transfer'));
    await page.getByRole('button', { name: 'Not applied' }).click();
    await app
      .rows('Not applied')
      .filter({ hasText: 'fuse-instance-norm' })
      .getByRole('button', { name: 'Switch the target to Circle' })
      .click();
    await app.shows('fuse-instance-norm', app.rows('Steps'));
    await app.painted(await app.stepCount());
    assert.equal(await page.getByRole('combobox', { name: 'Target' }).inputValue(), 'circle');
  },
);

pageTest('a skipped step is listed as not applied, and one click takes that back', async (app, page) => {
  await openTwoPasses(app);
  await app.button('Next step').click();
  await app.button('Skip step 1').click();
  await app.settles(4);
  await page.getByRole('button', { name: 'Not applied' }).click();
  await app.button('Stop skipping').click();
  await app.settles(5);
});

pageTest('the remedy of a fixed size asks the user for it', async (app, page) => {
  await app.open(
    assemble(`
      in x: f32[?,?,?,1]
      const w: f32[1,3,5,1] = random
      conv = CONV_2D(x, w, [0.0]) padding=VALID
      sizes = SHAPE(conv) out_type=INT32
      halves = FILL(sizes, 0.5)
      y = MUL(conv, halves)
      out y`),
  );
  await app.tickOnly('fold-shapes');
  await page.getByRole('button', { name: 'Not applied' }).click();
  await app.button('Give the inputs a fixed size').first().click();
  await app.shows('Which size will you run it at?');
  const field = app.sidebar.getByLabel('Shape of x').and(page.locator(':focus'));
  assert.match(await field.inputValue(), /H×W×1$/);
  await page.keyboard.type('1x30x50x1\n');
  await app.shows('fold-shapes', app.rows('Steps'));
  assert.equal(await app.sidebar.getByLabel('Shape of x').inputValue(), '1×30×50×1');
  assert.equal(await page.getByText('Which size will you run it at?').count(), 0);
});

pageTest('one click turns on the pass that a rewrite waits for', async (app, page) => {
  await app.open(
    assemble(`
      in x: f32[2,4]
      const few: f16[2,4] = 0 3 0 0 1 0 0 2
      dense = DENSIFY(few)
      wide = DEQUANTIZE(dense)
      y = MUL(x, wide)
      out y`),
  );
  await app.tickOnly('fold-dequantize');
  await page.getByRole('button', { name: 'Not applied' }).click();
  await app.button('Turn on fold-densify').click();
  await app.settles(2);
});
