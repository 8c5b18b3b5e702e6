import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, pageTest } from './harness.js';

function model(length) {
  const chain = Array.from({ length }, (_, n) => `w${n + 1} = SIN(w${n})`).join('\n');
  return assemble(`in x: f32[4]; sum = ADD(x, x); w0 = RELU(sum)\n${chain}\nend = COS(w${length}); out end`);
}

async function choose(app, extent) {
  await app.button('More').click();
  await app.button('Export a picture…').click();
  await app.button(extent).click();
}

async function save(app, extent, format) {
  await choose(app, extent);
  const [download] = await Promise.all([
    app.page.waitForEvent('download'),
    app.button(`Save ${format}`).click(),
  ]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

pageTest('a step is exported in part or whole, and as a PNG only if that could be read', async (app) => {
  await app.open(model(1200));
  await app.button('Next step').click();
  await app.painted(1);
  const change = await save(app, 'The change', 'SVG');
  assert.equal(change.name, 'model-step-1.svg');
  assert.match(String(change.bytes), />Relu<.*>−<.*>Before<.*>After</s);
  assert.doesNotMatch(String(change.bytes), />Cos</);
  const whole = String((await save(app, 'Whole graph', 'SVG')).bytes);
  assert.equal(whole.match(/>Sin</g).length, 2 * 1200);

  const [, width, height] = /width="(\d+)" height="(\d+)"/.exec(change.bytes);
  const { bytes } = await save(app, 'The change', 'PNG');
  assert.deepEqual([bytes.readUInt32BE(16), bytes.readUInt32BE(20)], [2 * width, 2 * height]);
  await choose(app, 'Whole graph');
  await app.button('Save PNG').click();
  await app.shows(/too large for a PNG.*Use SVG/);
});
