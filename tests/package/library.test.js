// The library in Node, beside the command. `package.test.js` tries it as it is installed, and in a page.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { open } from 'fuselens-web';
import { loadCore } from '../../scripts/lib/core.js';
import { root } from '../../scripts/lib/shell.js';
import { externalFactor } from '../browser/external.js';

const { assemble } = await loadCore();
const folder = fs.mkdtempSync(join(tmpdir(), 'fuselens-'));
after(() => fs.rmSync(folder, { recursive: true }));

const CLASSIFIER = join(root, 'dist/samples/classifier.tflite');
const at = (name) => join(folder, name);
const command = (...args) =>
  JSON.parse(execFileSync(join(root, 'target/debug/fuselens'), [...args, '--json'], { stdio: 'pipe' }));
const bytesOf = async (model) => Buffer.from(await (await model.save()).file.arrayBuffer());
const refuses = (call, message) => assert.rejects(call, { name: 'Refusal', message });

test("results and files are the command's, for several models at once", async () => {
  const bytes = fs.readFileSync(CLASSIFIER);
  const [a, b, c] = await Promise.all([CLASSIFIER, bytes, new Blob([bytes])].map((source) => open(source)));
  assert.deepEqual(await a.inspect(), command('inspect', CLASSIFIER));
  assert.deepEqual(await b.fit('gpu'), command('fit', CLASSIFIER, '--device', 'gpu'));

  assert.deepEqual(
    await a.optimize({ device: 'gpu' }),
    command('optimize', CLASSIFIER, '--device', 'gpu', '-o', at('a.tflite')),
  );
  await a.save(at('mine.tflite'));
  assert.deepEqual(fs.readFileSync(at('mine.tflite')), fs.readFileSync(at('a.tflite')));

  assert.deepEqual(
    await b.optimize({ target: 'circle' }),
    command('optimize', CLASSIFIER, '-o', at('b.circle')),
  );
  assert.deepEqual(await bytesOf(b), fs.readFileSync(at('b.circle')));
  await refuses(b.save(at('b.tflite')), /ends in \.circle/);

  fs.writeFileSync(at('labels.txt'), [...'abcdefghij'].join('\n'));
  const flags = ['--rename', 'image=pixels', '--labels', `probabilities=${at('labels.txt')}`];
  const edits = [
    { kind: 'rename', port: 'image', to: 'pixels' },
    { kind: 'labels', port: 'probabilities', file: at('labels.txt') },
  ];
  await refuses(
    c.edit({ kind: 'strip' }, { kind: 'remove-output', port: 'none' }),
    /^remove-output: .*"none"/,
  );
  assert.deepEqual(await c.edit(...edits), command('edit', CLASSIFIER, ...flags, '-o', at('c.tflite')));
  assert.deepEqual(await bytesOf(c), fs.readFileSync(at('c.tflite')));

  const { cost, subgraphs } = await a.inspect();
  await a.edit(edits[0]);
  const edited = await a.inspect();
  assert.deepEqual(
    [edited.cost, edited.subgraphs[0].operators],
    [cost, subgraphs[0].operators],
    'it stays optimized',
  );
});

test('a run takes and gives typed arrays, and a wrong call leaves the model open', async () => {
  const model = await open(
    assemble(`in x: f32[?,2]; in n: i64[2]; in words: string[2]; in q: i8[2]@0.5,1
      y = NEG(x); m = ADD(n, n); said = GATHER(words, [1,0]); r: i8[2]@0.5,1 = RELU(q)
      out y, m, said, r`),
  );
  const x = Float32Array.of(0, 1, 2, 3, 4).subarray(1);
  const running = model.run({
    x,
    n: BigInt64Array.of(2n ** 60n, -1n),
    words: ['é', 'yes'],
    q: Float32Array.of(-3, 3),
  });
  x.fill(9);
  assert.deepEqual(
    (await running).outputs.map(({ name, shape, values, reals }) => [name, shape, values, reals]),
    [
      ['y', [2, 2], Float32Array.of(-1, -2, -3, -4), null],
      ['m', [2], BigInt64Array.of(2n ** 61n, -2n), null],
      ['said', [2], ['yes', 'é'], null],
      ['r', [2], Int8Array.of(1, 7), Float32Array.of(0, 3)],
    ],
  );
  await refuses(model.run({ z: x }), /no input "z"/);
  await refuses(model.run({ x: x.subarray(1) }), /length is 3, but input "x" is FLOAT32 N×2/);
  await refuses(model.run({ x: { values: x, shape: [3, 2] } }), /length is 4, but its shape is \[3, 2\]/);
  await refuses(model.run({ x: [1, 2] }), /typed array/);
  await refuses(model.run(x), /by name/);
  await refuses(model.fit('npu'), /npu/);
  await refuses(model.optimize({ passes: ['fuse-nothing'] }), /fuse-nothing/);
  await refuses(model.edit({ kind: 'paint' }), /^An argument is wrong: unknown variant `paint`/);

  const waiting = model.inspect();
  model.close();
  await assert.rejects(waiting, /closed/);
  await assert.rejects(model.save(), /closed/);
});

test("side files come from the model's folder alone, and are not overwritten", async () => {
  fs.mkdirSync(at('models'));
  const weights = Float32Array.of(2, 3);
  for (const name of ['secret', 'models/w.tflite']) fs.writeFileSync(at(name), weights);
  fs.symlinkSync(at('secret'), at('models/link'));
  const needing = (name) => {
    const path = at(`models/${name.length}.tflite`);
    fs.writeFileSync(path, externalFactor(name).buffer);
    return open(path);
  };
  const beside = await needing('w.tflite');
  const given = await open(externalFactor('w').buffer, { sideFiles: { w: weights.buffer } });
  for (const model of [beside, given]) {
    const { outputs } = await model.run({ x: Float32Array.of(4, 9) });
    assert.deepEqual([model.warnings, outputs[0].values], [[], Float32Array.of(4, 9)]);
  }
  await refuses(beside.save(at('models/w.tflite')), /side file/);
  for (const model of await Promise.all(['../secret', at('secret'), 'link'].map(needing))) {
    assert.match(model.warnings[0], /outside the model's folder/);
    await refuses(model.run(), /The run stopped/);
  }
});

test('a file that cannot be read, or has changed, is named', async () => {
  await refuses(open(at('none.tflite')), /none\.tflite.*no such file/);
  await refuses(open(folder), /folder/);
  await refuses(open(42), /Uint8Array/);
  await refuses(open(Buffer.from('These are words, and not a model.')), /not a/);
  fs.writeFileSync(
    at('large.tflite'),
    assemble('in x: f32[99999]; const w: f32[99999] = random; y = MUL(x, w); out y'),
  );
  const model = await open(at('large.tflite'));
  fs.appendFileSync(at('large.tflite'), 'more');
  await refuses(model.save(at('large.tflite')), /changed on disk/);
  assert.deepEqual(
    fs.readdirSync(folder).filter((name) => name.startsWith('.')),
    [],
  );
});

test('a model whose worker dies rejects, and the others go on', async () => {
  const other = await open(CLASSIFIER);
  const started = new Promise((resolve) => process.once('worker', resolve));
  const [model, worker] = await Promise.all([open(CLASSIFIER), started]);
  const waiting = model.optimize();
  worker.terminate();
  await assert.rejects(waiting, /worker failed/);
  await assert.rejects(model.inspect(), /worker failed/);
  assert.equal((await other.inspect()).format, 'tflite');
});
