import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

const model = () => assemble('in x: f32[2,3]\nz: f32[3,2] = CUSTOM:Flip(x)\ny = ABS(z)\nout y');
const json = (name, text) => ({ name, buffer: Buffer.from(text) });
const flip = { name: 'Flip', outputs: [{ shape: ['inputs[0].shape[1]', 'inputs[0].shape[0]'] }] };
const RULES = json('flip.json', JSON.stringify({ version: 1, operators: [flip] }));

async function assertRuleHolds(app) {
  await app.shows('From flip.json: Flip');
  await app.painted(0);
  await app.button('Details').click();
  await app.resize('x', '5x7');
  await app.shows('7×5', app.section('Outputs'));
}

pageTest('a resize leaves a stored shape possibly stale, until a rule is dropped', async (app) => {
  await app.open(model());
  await app.button('Details').click();
  await app.resize('x', '5x7');
  await app.shows(/3×2.*possibly stale/, app.section('Outputs'));
  await app.drop(RULES);
  await app.shows('7×5', app.section('Outputs'));
  assert.doesNotMatch(await app.section('Outputs').textContent(), /stale/);
});

pageTest('rules may come before their model', async (app) => {
  await app.drop(RULES);
  await app.shows('Rules are waiting for a model');
  await app.open(model());
  await assertRuleHolds(app);
});

pageTest('rules may come with their model', async (app) => {
  await app.pick(RULES, model());
  await assertRuleHolds(app);
});

pageTest('bad rules name their entry, and the model stays', async (app, page) => {
  await app.open(model());
  const broken = { name: 'Flip', outputs: [{ shape: ['nonsense'] }] };
  await app.pick(json('bad.json', JSON.stringify({ version: 1, operators: [broken] })));
  assert.match(await page.getByRole('alert').textContent(), /Rules not applied.*bad\.json.*Flip/);
  await app.painted(0);
  assert.equal(await app.operators(), '2 operators');
});

pageTest('rules in UTF-16 are refused with the cause, before or after their model', async (app) => {
  const wide = (name) => ({ name, buffer: Buffer.from(`\ufeff${RULES.buffer}`, 'utf16le') });
  await app.pick(wide('early.json'));
  await app.shows('Rules are waiting for a model');
  await app.open(model());
  await app.shows(/Nothing was taken from early\.json.*UTF-8/);
  await app.pick(wide('late.json'));
  await app.shows(/Nothing was taken from late\.json.*UTF-8/);
});
