import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { slowDown } from './intercept.js';
import { chain, openTwoPasses } from './models.js';

const target = (page) => page.getByRole('combobox', { name: 'Target' });

async function isAt(app, step, count) {
  await app.shows(new RegExp(`^Step ${step} of ${count}$`));
  await app.painted(step);
}

pageTest('a view at the end stays there through passes, target, size and skips', async (app, page) => {
  await openTwoPasses(app);
  await page.getByRole('slider').fill('5');
  await app.painted(5);
  await app.unfoldPasses();
  await app.pass('fuse-rsqrt').uncheck();
  await isAt(app, 3, 3);
  await app.button('None').click();
  await isAt(app, 0, 0);
  await app.pass('fuse-rsqrt').check();
  await isAt(app, 2, 2);
  await app.pass('fuse-relu').check();
  await isAt(app, 5, 5);
  await page.getByRole('heading', { name: 'Passes' }).click();
  await target(page).selectOption('circle');
  assert.equal((await app.save()).name, 'model.step5.circle');
  await app.resize('x', '9');
  assert.equal((await app.save()).name, 'model.step5.circle');

  await app.rows('Steps').filter({ hasText: '"sum"' }).hover();
  await app.button('Skip step 3').click();
  await isAt(app, 4, 4);
  await app.button('Restore').click();
  await isAt(app, 5, 5);
});

pageTest('a view in the middle stays at its rewrite, or else at the nearest before it', async (app, page) => {
  await openTwoPasses(app);
  await page.getByRole('slider').fill('4');
  await app.painted(4);
  await app.unfoldPasses();
  await app.pass('fuse-rsqrt').uncheck();
  await isAt(app, 2, 3);
  await app.shows('"difference"', page.getByRole('contentinfo'));
  await app.pass('fuse-rsqrt').check();
  await isAt(app, 4, 5);
  await app.resize('x', '9');
  assert.equal((await app.save()).name, 'model.step4.tflite');
  await app.pass('fuse-relu').uncheck();
  await isAt(app, 2, 2);

  await app.button('First step').click();
  await app.pass('fuse-relu').check();
  await isAt(app, 0, 5);
});

pageTest('a save that comes right after a change waits for the new end', async (app, page) => {
  const speedUp = await slowDown(page, 'findSteps');
  await app.open(chain(12));
  await app.button('Last step').click();
  await app.painted(12);
  await app.resize('x0', '2x8x8x4');
  const saved = app.save();
  await speedUp();
  assert.equal((await saved).name, 'model.step12.tflite');
});

pageTest('Save says when it leaves steps out, and offers them', async (app, page) => {
  await openTwoPasses(app);
  assert.equal((await app.save()).name, 'model.tflite');
  await app.shows('It is the model before any step, so it leaves out 5 steps');
  await app.button('Next step').click();
  await app.painted(1);
  await app.save();
  await app.shows('It stops at step 1, so it leaves out 4 steps');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    app.button('Save with every step').click(),
  ]);
  assert.equal(download.suggestedFilename(), 'model.step5.tflite');
  await app.painted(5);
  await page.locator('[aria-busy=false]', { hasText: 'Save model' }).waitFor();
  assert.equal(await page.getByText('leaves out').count(), 0);
});
