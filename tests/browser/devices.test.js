import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { audit } from './audit.js';
import { awaitPatches, graphCanvas, minimap, patches } from './canvas.js';
import { assemble, pageTest } from './harness.js';

/** The two clamps fuse into RELU_0_TO_1, which TFLite Micro lacks. */
const CLAMP = `in x: f32[1,4]
  low = RELU(x); y = MINIMUM(low, 1.0); out y`;

pageTest('a step that would harm a device waits for a choice, which links keep', async (app, page) => {
  const site = page.url();
  const body = assemble(CLAMP).buffer;
  await page.route(`${site}m.tflite`, (route) => route.fulfill({ body }));
  await page.goto(`${site}?url=m.tflite`);
  await app.settles(0);
  await page.getByRole('button', { name: 'Not applied' }).click();
  await app.button('Optimize for LiteRT on the CPU').click();
  await app.painted(1);
  await page.waitForURL(/device=cpu&step=1:/);
  const step = new URL(page.url()).searchParams.get('step');

  await app.field('Device').selectOption('one');
  assert.equal(await app.field('Target').inputValue(), 'circle');
  await app.field('Target').selectOption('tflite');
  assert.equal(await app.field('Device').inputValue(), '');

  await app.field('Device').selectOption('micro');
  await page.getByRole('button', { name: 'Not applied' }).click();
  await app
    .rows('Not applied')
    .getByRole('button', { name: /^Insist on/ })
    .click();
  await app.shows(/TFLite Micro would refuse the RELU_0_TO_1/, app.rows('Steps'));
  await page.waitForURL(/device=micro&insist=[\w-]+&step=1:/);
  await page.reload();
  await app.shows('harms a device', page.getByRole('contentinfo'));
  assert.equal(await page.getByText('This may not be what the link showed').count(), 0);

  // This is how a link read before there were devices.
  await page.goto(`${site}?url=m.tflite&step=${step}`);
  await app.shows('The page insists on');
  await app.painted(1);
});

pageTest('refused operators are marked and explained, and the lowerings remove them', async (app, page) => {
  await page.getByRole('button', { name: 'Gesture detector' }).click();
  const legend = page.getByRole('list', { name: 'Legend' });
  // Three float16 weights and two GELUs.
  await app.shows('5 refused', legend);
  await app.button('Devices').click();
  await awaitPatches(minimap(page), 'tint-refused');
  await app.button('Places of GELU').click();
  await app.rows('Findings').filter({ hasText: 'block/active' }).click();
  await app.button('Details').click();
  await app.details.getByRole('heading', { name: 'GELU' }).waitFor();
  await app.shows('refused', app.section('Where it runs'));
  assert.deepEqual(await audit(page), []);

  await app.button('Go to the last step').click();
  await app.shows('On TFLite Micro, the model runs wholly.');
  await app.shows(/^0 refused/, legend);
  await awaitPatches(graphCanvas(page), 'tint-refused', [0, 0.5]);
  assert.deepEqual(await patches(graphCanvas(page), 'tint-refused', [0.5, 1]), []);

  await app.unfoldPasses();
  await app.pass('lower-gelu').uncheck();
  await app.shows('On TFLite Micro, the model does not run.');
});

pageTest("Micro's arena is linked to the graph, and its header goes with the C array", async (app, page) => {
  // The tensors take 256, 256 and 64 bytes.
  await app.open(
    assemble(`in x: f32[1,4,4,4]
      wide = TANH(x); y = MAX_POOL_2D(wide) filter=2 stride=2 padding=VALID; out y`),
  );
  await app.button('Devices').click();
  await page.getByRole('button', { name: /^TFLite Micro.*Runs wholly/ }).click();
  const plan = (text) =>
    page.getByRole('slider', { name: 'The arena' }).and(page.locator(`[aria-valuetext*="${text}"]`));
  await plan('512 B alive at op0').press('ArrowRight');
  await plan('320 B alive at op1').waitFor();
  await app.button('Details').click();
  await app.details.getByRole('heading', { name: 'MAX_POOL_2D' }).waitFor();
  await app.follow('wide');
  await plan('t1: 256 B at offset').waitFor();

  const files = [];
  page.on('download', (download) => files.push(download));
  await app.button('More').click();
  const header = page.waitForEvent('download', (download) => download.suggestedFilename().endsWith('.h'));
  await app.button('Save as C array').click();
  assert.match(readFileSync(await (await header).path(), 'utf8'), /AddTanh/);
  assert.deepEqual(files.map((file) => file.suggestedFilename()).sort(), ['model.cc', 'model_resolver.h']);
});
