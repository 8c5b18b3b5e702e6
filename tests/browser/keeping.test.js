import assert from 'node:assert/strict';
import { tmpdir } from 'node:os';
import { pageTest } from './harness.js';
import { intercept } from './intercept.js';
import { chain } from './models.js';
import { deflatedZip, storedZip } from './zip.js';

const LABELS = { name: 'labels.txt', buffer: Buffer.from('cat\ndog\nbird\nfish\n') };

/** Leaves a model at its last step, 2, with a size and a skipped step. */
async function work(app) {
  await app.open(chain(3));
  await app.resize('x0', '5x8x8x4');
  await app.button('Next step').click();
  await app.painted(1);
  await app.button('Skip').click();
  await app.settles(2);
  await app.button('Last step').click();
  await app.painted(2);
}

async function assertKept(app) {
  await app.shows('Step 2 of 2');
  assert.equal(await app.sidebar.getByLabel('Shape of x0').inputValue(), '5×8×8×4');
  assert.equal((await app.save()).name, 'model.step2.tflite');
  await app.painted(2);
}

pageTest('a file or folder that does not open fails, and leaves the open model alone', async (app, page) => {
  await work(app);
  const cut = { name: 'cut.tflite', buffer: chain(3).buffer.subarray(0, 60) };
  for (const files of [[LABELS], [cut], [LABELS, { ...LABELS, name: 'more.txt' }]]) {
    await app.pick(...files);
    assert.ok((await app.failure()).startsWith(`Cannot open ${files[0].name}`));
    await assertKept(app);
  }

  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [tmpdir()], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await browser.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  assert.match(await app.failure(), /This is a folder/);
  await page.keyboard.press('Escape');
  await app.painted(2);

  await app.drop(LABELS);
  await app.failure();
  await app.button('Previous step').click();
  await app.painted(1);
  assert.equal(await page.getByRole('alert').count(), 0);
});

pageTest(
  'a model that crashes or is cancelled while it opens leaves the open model alone',
  async (app, page) => {
    await intercept(
      page,
      'summary',
      `const summary = call();
     if (summary.operators === 2) throw new Error('out of memory');
     while (summary.operators === 4);
     return summary;`,
    );
    await work(app);
    await app.pick({ ...chain(1), name: 'crashes.tflite' });
    assert.match(await app.failure(), /stopped while working on crashes\.tflite/);
    await assertKept(app);
    await app.pick({ ...chain(2), name: 'hangs.tflite' });
    await app.button('Cancel').click();
    await assertKept(app);
  },
);

pageTest(
  'a damaged model in a bundle leaves the open model alone, and leads to the others',
  async (app, page) => {
    await work(app);
    const buffer = storedZip({
      'cut.tflite': chain(1).buffer.subarray(0, 40),
      'one.tflite': chain(1).buffer,
    });
    await app.pick({ name: 'bundle.task', buffer });
    await app.button('Choose another of its models').click();
    const picker = page.getByRole('combobox', { name: 'Model' });
    await picker.selectOption('one.tflite');
    await app.shows(/^2 operators$/);
    await picker.selectOption('cut.tflite');
    assert.match(await app.failure(), /cut\.tflite.*cut short/);
    assert.equal(await picker.inputValue(), 'one.tflite');
    assert.equal(await app.operators(), '2 operators');
  },
);

pageTest('a file that does not open leaves a comparison alone', async (app) => {
  await app.pick(chain(1), { ...chain(1), name: 'copy.tflite' });
  await app.state('drawn');
  await app.pick(LABELS);
  assert.match(await app.failure(), /Cannot open labels\.txt/);
  await app.button('Dismiss').click();
  await app.state('drawn');
  await app.button('Close comparison').waitFor();
});

pageTest('the start page keeps the model, also when a sample fails or is cancelled', async (app, page) => {
  await work(app);
  await app.button('Fuselens').click();
  await app.state('empty');
  await page.goBack();
  await assertKept(app);

  await page.route('**/classifier.tflite', (route) => route.fulfill({ status: 404 }));
  await page.route('**/segmenter.tflite', () => {});
  await app.button('Fuselens').click();
  await page.getByRole('button', { name: 'Image classifier' }).click();
  assert.match(await app.failure(), /404/);
  await page.getByRole('button', { name: 'Segmentation net' }).click();
  await app.button('Cancel').click();
  await app.state('empty');
  await app.button('Back to the model').click();
  await assertKept(app);
  assert.equal(new URL(page.url()).search, '');
});

pageTest('Back from a sample is the start page, and Forward is the sample as it was', async (app, page) => {
  const site = page.url();
  await page.getByRole('button', { name: 'Image classifier' }).click();
  await app.button('Next step').click();
  await page.waitForURL(/step=1/);
  await page.goBack();
  await app.state('empty');
  assert.equal(page.url(), site);
  await page.goForward();
  await app.painted(1);

  // An earlier model opens again from its link.
  await app.button('Fuselens').click();
  await page.getByRole('button', { name: 'Segmentation net' }).click();
  await app.painted(0);
  await page.evaluate(() => history.go(-2));
  await app.painted(1);
  assert.equal(await page.title(), 'classifier.tflite · Fuselens');

  // But the earlier model does not replace unsaved work on a local file.
  await app.button('Fuselens').click();
  await work(app);
  await page.evaluate(() => history.go(-2));
  await app.button('Back to the model').click();
  await assertKept(app);
});

pageTest('a link opens its model in a packed bundle inside a zip', async (app, page) => {
  const site = page.url();
  const bundle = (a, b) => storedZip({ 'a.tflite': chain(a).buffer, 'b.tflite': chain(b).buffer });
  const body = deflatedZip({ 'first.task': bundle(1, 2), 'second.task': bundle(3, 4) });
  await page.route(`${site}all.zip`, (route) => route.fulfill({ body }));
  await page.goto(`${site}?url=all.zip`);
  const picker = page.getByRole('combobox', { name: 'Model' });
  await picker.selectOption('second.task');
  await app.shows(/^6 operators$/);
  await picker.selectOption('second.task/b.tflite');
  await app.shows(/^8 operators$/);
  await app.button('Next step').click();
  await page.waitForURL(/model=second\.task\/b\.tflite&step=1/);

  await page.goto(page.url());
  await app.painted(1);
  assert.equal(await app.operators(), '8 → 7 operators');
  assert.equal(await page.getByText('may not be what the link showed').count(), 0);
  assert.equal((await app.save()).name, 'second.task-b.step1.tflite');

  await page.goto(`${site}?url=all.zip&model=second.task/gone.tflite`);
  await app.shows("This is the file's first model, and not second.task/gone.tflite");
  assert.equal(await app.operators(), '2 operators');
});
