import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, command, pageTest } from './harness.js';
import { chain } from './models.js';
import { storedZip } from './zip.js';

/** Gives a function that double-clicks a button and gives its download, and the names of every download so far. */
function watchDownloads(page) {
  const names = [];
  page.on('download', (download) => names.push(download.suggestedFilename()));
  async function take(button) {
    const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    return readFileSync(await download.path(), 'utf8');
  }
  return { names, take };
}

async function selectTensor(app, name) {
  await app.page.keyboard.press('Control+f');
  await app.page.getByLabel('Find operators and tensors').fill(name);
  await app.rows('Results').filter({ hasText: name }).last().click();
  await app.details.getByRole('heading', { name }).waitFor();
}

pageTest(
  'the cost CSV has the numbers on screen, and the command keeps its expressions',
  async (app, page) => {
    const { names, take } = watchDownloads(page);
    const model = chain(1);
    await app.open(model);
    await app.button('Cost').click();
    // For each of the batch, 8 × 8 × 4 results of 4 MACs and 4 bytes each, beside as large an input. 20 parameters.
    assert.match(
      await take(app.button('Export CSV')),
      /\n0,"CONV_2D","conv0",1024,2048,20,80,1024,2048,false/,
    );
    await page.getByLabel('N =').fill('3');
    assert.match(
      await take(app.button('Export CSV')),
      /\n0,"CONV_2D","conv0",3072,6144,20,80,3072,6144,false/,
    );
    await take(app.button('Save model'));
    assert.deepEqual(names, ['model-cost-N=1.csv', 'model-cost-N=3.csv', 'model.tflite']);
    assert.match(command(model, 'cost', model.name, '--csv').stdout, /"conv0","1024 \* N"/);
  },
);

pageTest('tensors, cuts and pictures each download once, under a name of their own', async (app, page) => {
  const { names, take } = watchDownloads(page);
  await app.open(
    assemble(`
      in x: f32[4]
      const layer/bias: f32[4] = random
      const layer_bias: f32[4] = random
      early = ADD(x, layer/bias); middle = SIN(early); late = MUL(middle, layer_bias); y = RELU(late)
      out y`),
  );
  await app.button('Weights').click();
  for (const name of ['layer/bias', 'layer_bias']) {
    await selectTensor(app, name);
    await page.locator('.constant-title').getByText(name).waitFor();
    await take(page.getByRole('button', { name: /^Export .*npy$/ }));
  }
  await app.button('Search').click();
  for (const [operator, button] of [
    ['early', 'Start a cut here'],
    ['late', 'End a cut here'],
  ]) {
    await page.keyboard.press('Control+f');
    await page.getByLabel('Find operators and tensors').fill(operator);
    await app.rows('Results').filter({ hasText: operator }).first().click();
    await app.section('Outputs').getByRole('button', { name: operator }).click();
    await app.button(button).click();
    await take(app.button('Save part'));
  }
  await app.button('Next step').click();
  await app.painted(1);
  for (const choices of [['The change'], ['Whole graph'], ['Whole graph', 'Dark'], ['In view']]) {
    await app.button('More').click();
    await app.button('Export a picture…').click();
    for (const choice of choices) await app.button(choice).click();
    await take(app.button('Save SVG'));
  }
  await app.button('More').click();
  await take(app.button('Save as C array'));
  assert.deepEqual(
    names.map((name) => name.replace(/x-?\d+-y-?\d+/, 'x-y')),
    [
      'model.t1.layer_bias.npy',
      'model.t2.layer_bias.npy',
      'model.part.from-t3.tflite',
      'model.part.from-t3.to-t5.tflite',
      'model-step-1.svg',
      'model-step-1-whole.svg',
      'model-step-1-whole-dark.svg',
      'model-step-1-view-x-y.svg',
      'model.step1.cc',
    ],
  );
});

pageTest('members of a zip that share a name download under their paths', async (app, page) => {
  const { names, take } = watchDownloads(page);
  const { buffer } = assemble('in x: f32[2]\ny = ABS(x)\nout y');
  const paths = ['int8/model.tflite', 'float/Model.tflite', 'float/other.tflite'];
  await app.open({
    name: 'all.zip',
    buffer: storedZip(Object.fromEntries(paths.map((path) => [path, buffer]))),
  });
  for (const path of paths) {
    await page.getByRole('combobox', { name: 'Model' }).selectOption(path);
    await app.painted(0);
    await take(app.button('Save model'));
  }
  const labels = storedZip({ 'en/labels.txt': Buffer.from('cat'), 'fr/labels.txt': Buffer.from('chat') });
  await app.open({ name: 'model.tflite', buffer: Buffer.concat([buffer, labels]) });
  await app.button('Overview').click();
  for (const path of ['en/labels.txt', 'fr/labels.txt']) {
    await page.getByText(path).click();
    await take(page.locator('details', { hasText: path }).getByRole('button', { name: 'Download' }));
  }
  assert.deepEqual(names, [
    'int8-model.tflite',
    'float-Model.tflite',
    'other.tflite',
    'en-labels.txt',
    'fr-labels.txt',
  ]);
});
