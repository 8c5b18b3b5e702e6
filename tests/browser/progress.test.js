import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { intercept, slowDown } from './intercept.js';
import { chain } from './models.js';

const progress = (page) => page.getByRole('region', { name: 'Progress' });
const closed = (worker) => new Promise((resolve) => worker.once('close', resolve));

pageTest('a download shows its bytes, and Cancel ends it', async (app, page) => {
  await page.addInitScript(() => {
    const real = fetch;
    window.fetch = async (url, options) => {
      if (url !== 'slow.tflite') return real(url, options);
      window.downloadSignal = options.signal;
      const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1_500_000)) });
      return new Response(body, { headers: { 'content-length': '4000000' } });
    };
  });
  await page.goto(`${page.url()}?url=slow.tflite`);
  await app.shows('Downloaded 1.5 MB of 4.0 MB');
  await app.button('Cancel').click();
  await app.state('empty');
  assert.equal(await page.evaluate(() => window.downloadSignal.aborted), true);
});

pageTest('another file ends the worker of the last, whether that is opening or open', async (app, page) => {
  await intercept(
    page,
    'summary',
    'const summary = call(); while (summary.operators === 6); return summary;',
  );
  await app.pick(chain(3));
  await app.shows('Reading the model');
  const opening = closed(page.workers()[0]);
  await app.open(chain(1));
  await opening;
  assert.equal(await app.operators(), '2 operators');

  const open = closed(page.workers()[0]);
  const standby = page.workers()[1] ?? (await page.waitForEvent('worker'));
  await app.open(chain(2));
  await open;
  assert.equal(page.workers()[0], standby);
  assert.equal(await app.operators(), '4 operators');
});

pageTest('the search can be stopped while Last step waits for it, and resumed', async (app, page) => {
  const speedUp = await slowDown(page, 'findSteps');
  await app.open(chain(600));
  await app.button('Last step').click();
  await app.shows(/^[1-9]\d* so far$/, progress(page));
  await app.button('Stop').click();
  await app.shows('Stopped finding steps');
  await app.shows(/^Step [1-9]\d* of \d+…$/);

  // At full speed, a search that went on would be over well before the shown step's check.
  await speedUp();
  await app.button('Previous step').click();
  await app.shows('exact', page.getByRole('contentinfo'));
  await app.shows(/^Step \d+ of \d+…$/);
  await app.button('Resume').click();
  await app.settles(600);
});

pageTest('a save that waits for checks can be cancelled, and keeps its step', async (app, page) => {
  const speedUp = await slowDown(page, 'checkNext');
  const downloads = [];
  page.on('download', (download) => downloads.push(download.suggestedFilename()));
  await app.open(chain(300));
  await app.button('Last step').click();
  await app.painted(300);
  await app.button('Save model').click();
  await app.shows('Checking steps to save');
  await app.shows(/^\d+ of 300$/, progress(page));
  await app.button('Cancel').click();
  await app.button('Stop').waitFor();

  await app.button('Previous step').click();
  await app.button('Save model').click();
  await app.button('First step').click();
  await app.painted(0);
  await Promise.all([page.waitForEvent('download'), speedUp()]);
  await progress(page).waitFor({ state: 'detached' });
  assert.deepEqual(downloads, ['model.step299.tflite']);
});
