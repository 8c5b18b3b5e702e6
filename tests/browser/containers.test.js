import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { externalFactor } from './external.js';
import { assemble, pageTest } from './harness.js';
import { storedZip } from './zip.js';

const one = () => assemble('in x: f32[2]\ny = ABS(x)\nout y').buffer;
const two = () => assemble('in x: f32[2]\ny = ABS(x)\nz = TANH(y)\nout z').buffer;

pageTest(
  "a bundle's models are picked in the header, even past a damaged one, and saved alone",
  async (app, page) => {
    const inner = storedZip({ 'two.tflite': two() });
    const buffer = storedZip({
      'cut.tflite': one().subarray(0, 40),
      'one.tflite': one(),
      'inner.task': inner,
    });
    await app.pick({ name: 'bundle.task', buffer });
    assert.match(await app.failure(), /cut\.tflite.*cut short/);
    const picker = page.getByRole('combobox', { name: 'Model' });
    await picker.selectOption('one.tflite');
    await app.shows(/^1 operator$/);
    await picker.press('ArrowDown');
    await app.shows(/^2 operators$/);
    assert.equal(await picker.inputValue(), 'inner.task/two.tflite');
    assert.ok(await picker.evaluate((select) => select === document.activeElement));
    await app.painted(0);
    const saved = await app.save();
    assert.equal(saved.name, 'two.tflite');
    await app.shows('was saved as a file of its own');
    await app.open(saved);
    assert.equal(await picker.count(), 0);
    assert.equal(await app.operators(), '2 operators');
  },
);

pageTest('a gzipped model is saved as a C array of the same bytes, which opens again', async (app, page) => {
  await app.open({ name: 'my net.tflite.gz', buffer: gzipSync(two()) });
  const plain = await app.save();
  await app.button('More').click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    app.button('Save as C array').click(),
  ]);
  const buffer = readFileSync(await download.path());
  assert.deepEqual([plain.name, download.suggestedFilename()], ['my net.tflite', 'my net.cc']);
  assert.deepEqual(Buffer.from(String(buffer).match(/0x../g).map(Number)), plain.buffer);
  // Only their content can tell these three apart.
  const rules = { name: 'a.tflite', buffer: Buffer.from('{"version": 1, "operators": []}') };
  const header = { name: 'b.h', buffer: Buffer.from('extern const unsigned char g_my_net[];') };
  await app.pick(rules, header, { name: 'c.json', buffer });
  await page.getByRole('heading', { name: 'c.json' }).waitFor();
  await app.shows('There are no rules in a.tflite');
  assert.equal(await app.operators(), '2 operators');
});

pageTest("any of a bundle's models can be compared", async (app, page) => {
  const buffer = storedZip({ 'one.tflite': one(), 'two.tflite': two() });
  await app.pick({ name: 'old.tflite', buffer: two() }, { name: 'new.task', buffer });
  await app.shows('TANH removed');
  await page.getByRole('combobox', { name: 'Model in new.task' }).selectOption('two.tflite');
  await app.shows('No differences in the graph');
  await page.getByRole('heading', { name: 'new.task / two.tflite' }).waitFor();
});

pageTest('a bundle is shown, saved with its changed model, reopened and compared', async (app, page) => {
  const fusable = assemble('in x: f32[2]\nsum = ADD(x, x)\ny = RELU(sum)\nout y').buffer;
  const tokenizer = Buffer.from('{"model": {"type": "BPE", "vocab": {"low": 1, "high": 0}}}');
  const bundle = {
    name: 'llm.task',
    buffer: storedZip({ 'net.tflite': fusable, 'tokenizer.json': tokenizer, 'one.tflite': one() }),
  };
  await app.open(bundle);
  await app.button('Next step').click();
  await app.painted(1);
  await app.button('More').click();
  const [download] = await Promise.all([page.waitForEvent('download'), app.button('Save bundle').click()]);
  const saved = { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
  assert.equal(saved.name, 'llm.step1.task');
  assert.ok(saved.buffer.includes(tokenizer) && saved.buffer.includes(one()));

  await app.open(saved);
  assert.equal(await app.operators(), '1 operator');
  await app.button('Overview').click();
  const members = page.getByRole('region', { name: 'Bundle' });
  await members.getByText('tokenizer.json').click();
  await app.shows('vocabulary_size 2', members);
  await members.getByText('Vocabulary by id').click();
  await app.shows('1low', members);

  await app.pick(bundle, saved);
  const models = page.getByRole('region', { name: 'Models' });
  await app.shows('same', models);
  assert.deepEqual(await models.getByRole('listitem').allTextContents(), [
    'net.tflitechanged',
    'one.tflitesame',
  ]);
  await app.button('one.tflite').click();
  await app.shows('The graphs and their weights are the same');
});

pageTest('a side file may come later, and gives a blocked pass its values', async (app) => {
  const model = externalFactor('weights/one.bin');
  const weights = { name: 'one.bin', buffer: Buffer.from(new Float32Array([1, 1]).buffer) };
  await app.open(model);
  await app.shows('the side file "weights/one.bin", which is missing');
  await app.settles(0);
  await app.drop({ ...weights, name: 'other.bin' });
  await app.shows('Not used: other.bin');
  await app.drop(weights);
  await app.settles(1);
  await app.pick(weights, { ...model, name: 'together.tflite' });
  await app.shows('together.tflite');
  await app.settles(1);
  await app.pick(model, weights, { ...model, name: 'copy.tflite' });
  await app.shows('The graphs and their weights are the same');
});

pageTest("a zipped sketch's array is saved as the header that it was", async (app, page) => {
  const head = '#pragma once\nconst unsigned char net[] PROGMEM = {';
  const header = Buffer.from(`${head}${[...two()]}};\nconst int net_len = ${two().length};\n`);
  const buffer = storedZip({ 'blink/blink.ino': Buffer.from('void setup() {}'), 'blink/net.h': header });
  await app.open({ name: 'blink.zip', buffer });
  const plain = await app.save();
  await app.button('More').click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    app.button('Save as C array').click(),
  ]);
  const text = readFileSync(await download.path(), 'utf8');
  assert.equal(download.suggestedFilename(), 'blink.h');
  assert.ok(
    text.startsWith(head) && text.endsWith(`};\nconst int net_len = ${plain.buffer.length};\n`),
    text,
  );
  assert.deepEqual(Buffer.from(text.match(/0x../g).map(Number)), plain.buffer);
});

pageTest('a TensorFlow.js model is not taken for rules', async (app, page) => {
  const text = '{"format": "graph-model", "signature": {"outputs": {}}, "modelTopology": {}}';
  const model = { name: 'model.json', buffer: Buffer.from(text) };
  await app.pick(model);
  assert.match(await app.failure(), /a TensorFlow\.js model/);
  await app.open({ name: 'one.tflite', buffer: one() });
  await app.pick({ name: 'group1-shard1of1.bin', buffer: Buffer.alloc(64) }, model);
  await page.getByRole('alert').getByText('a TensorFlow.js model').waitFor();
});
