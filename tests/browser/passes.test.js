import assert from 'node:assert/strict';
import { graphCanvas } from './canvas.js';
import { pageTest } from './harness.js';
import { chain, openTwoPasses } from './models.js';

pageTest('unticking a pass forgets its steps, and the shortcuts tick many at once', async (app) => {
  await app.open(chain(2));
  await app.button('Last step').click();
  await app.painted(2);
  await app.unfoldPasses();
  const ticked = () => app.sidebar.getByRole('checkbox', { checked: true }).count();
  const byDefault = await ticked();
  await app.pass('fuse-relu').uncheck();
  await app.painted(0);
  await app.settles(0);

  await app.button('None').click();
  assert.equal(await ticked(), 0);
  await app.button('All').click();
  await app.settles(2);
  assert.ok((await ticked()) >= byDefault);
  assert.equal(await app.pass('resolve-squared-difference').isChecked(), false);
  await app.button('Default').click();
  assert.equal(await ticked(), byDefault);
});

pageTest('of two passes that undo each other, ticking either unticks the other', async (app) => {
  await app.open(chain(1));
  await app.unfoldPasses();
  const [fuse, resolve] = [app.pass('fuse-squared-difference'), app.pass('resolve-squared-difference')];
  await resolve.check();
  assert.equal(await fuse.isChecked(), false);
  await fuse.check();
  assert.equal(await resolve.isChecked(), false);
});

pageTest('a pass has a sentence and a picture, from its group and from the list', async (app, page) => {
  await openTwoPasses(app);
  const card = (pass) => page.getByRole('region', { name: `About ${pass}` });
  const picture = (pass) =>
    card(pass)
      .locator('canvas')
      .evaluate((canvas) => canvas.toDataURL());
  await app.button('Explain fuse-relu').click();
  await app.shows(/activation|RELU/, card('fuse-relu'));
  const relu = await picture('fuse-relu');
  await app.unfoldPasses();
  await app.button('Explain merge-concat').click();
  assert.notEqual(await picture('merge-concat'), relu);
  await page.keyboard.press('Escape');
  await card('merge-concat').waitFor({ state: 'detached' });
});

pageTest('a whole pass is stepped at once, and its group folds', async (app, page) => {
  await openTwoPasses(app);
  await app.button('Next pass').click();
  await app.painted(2);
  await page.keyboard.press('Shift+ArrowRight');
  await app.painted(5);
  await app.shows('3 steps at once', page.getByRole('contentinfo'));
  const picture = () => graphCanvas(page).evaluate((canvas) => canvas.toDataURL());
  const wholePass = await picture();
  await app
    .rows('Steps')
    .last()
    .click({ position: { x: 60, y: 10 } });
  await app.shows('"product"', page.getByRole('contentinfo'));
  assert.notEqual(await picture(), wholePass);
  await app.button('Previous pass').click();
  await app.painted(2);

  // Inference, two headings and five steps.
  assert.equal(await app.rows('Steps').count(), 8);
  await app.button('Steps of fuse-relu').click();
  assert.equal(await app.rows('Steps').count(), 5);
});

pageTest('a skipped step is left out of the rest, until it is restored', async (app, page) => {
  await openTwoPasses(app);
  await page.getByRole('slider').fill('4');
  await app.painted(4);
  await app.button('Skip').click();
  await app.settles(4);
  await app.shows('"product"', page.getByRole('contentinfo'));
  await app.painted(4);
  assert.equal(await app.operators(), '13 → 9 operators');
  await app.shows('"difference"', page.getByRole('list', { name: 'Skipped steps' }));

  await app.button('Restore').click();
  await app.settles(5);
  await app.shows('"difference"', page.getByRole('contentinfo'));
});

pageTest('an operator of the result leads to those that it came from', async (app) => {
  await openTwoPasses(app);
  await app.button('Last step').click();
  await app.painted(5);
  await app.button('Details').click();
  await app.follow('third');
  await app.follow(/^MUL/);
  await app.section('Came from').waitFor();
  const sources = await app.section('Came from').getByRole('button').allTextContents();
  assert.deepEqual(sources, ['MUL "product"', 'RELU6 "third"']);
  await app.follow('RELU6 "third"');
  await app.painted(0);
  await app.details.getByRole('heading', { name: 'RELU6' }).waitFor();
});
