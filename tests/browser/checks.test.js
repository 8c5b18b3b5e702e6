import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { intercept } from './intercept.js';
import { chain } from './models.js';

pageTest(
  'a step reads "checking…" and then its verdict, in the list and below the graph',
  async (app, page) => {
    await app.open(chain(2));
    await app.settles(2);
    // Fusing a RELU changes no arithmetic.
    await app.shows('2 exact', app.rows('Steps'));
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    await page.getByRole('combobox', { name: 'Target' }).selectOption('circle');
    await app.shows('checking…', app.rows('Steps'));
    await page.clock.resume();
    await app.button('Next step').click();
    await app.shows('exact', page.getByRole('contentinfo'));
  },
);

pageTest('a failed check is reported as our bug, and stops a save that waits for it', async (app, page) => {
  await intercept(
    page,
    'checkNext',
    `if (self.hasFailed) return call();
     self.hasFailed = true;
     throw Object.assign(new Error('This is a bug in Fuselens.'), { name: 'Refusal' });`,
  );
  // With the clock stopped, nothing but saving starts a check.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await app.open(chain(3));
  await app.button('Last step').click();
  await app.painted(3);
  await app.button('Save model').click();
  await app.shows('bug in Fuselens', page.getByRole('alert'));
  await app.shows('not saved', page.getByRole('alert'));

  assert.equal((await app.save()).name, 'model.step3.tflite');
  await app.shows('3 exact', app.rows('Steps'));
});
