// The page's samples and each pass's example must compute the same in LiteRT before and after the passes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { after, test } from 'node:test';
import { root } from '../../scripts/lib/shell.js';
import { DROPPED_OUTPUTS, REFERENCES } from './exceptions.js';
import { runInLiteRt } from './runtime.js';

/** `npm test` builds the programs there. */
const NATIVE = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'debug');
const SAMPLES = join(root, 'www/samples');

/** Inputs of both signs that pass RELU6's bounds, small ones, and positive ones for square roots. */
const RANGES = [
  [-8, 8],
  [-1, 1],
  [0.1, 2],
];
/** As a share of the output's largest value: float32's rounding, summed over a deep model. */
const ROUNDING = 1e-5;
/** Passes that are meant to change values. This one stops rounding to steps of 0.5, ahead of a TANH. */
const INTENDED_CHANGE = { 'remove-fake-quant': 0.25 };
const CIRCLE_OPERATORS = ['instance-norm', 'rms-norm', 'rope'];
const LOWER_CIRCLE = CIRCLE_OPERATORS.map((name) => `lower-${name}`).join();

const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
after(() => rmSync(folder, { recursive: true }));

const execute = (program, ...args) =>
  execFileSync(join(NATIVE, program), args, { cwd: folder, encoding: 'utf8', stdio: 'pipe' });

/** LiteRT.js has no int8 inputs or outputs, so each gets a QUANTIZE or a DEQUANTIZE. */
function withFloatPorts(text) {
  const isInt8 = (name) => text.includes(`${name}: i8`);
  return text
    .replace(/\bin (\w+): i8(\[.*?\])(@[^\s;]+)/g, 'in $1/real: f32$2; $1: i8$3 = QUANTIZE($1/real)')
    .replace(/\bout (\w+)$/m, (line, y) => (isInt8(y) ? `${y}/real = DEQUANTIZE(${y}); ${line}/real` : line));
}

/** The command's options that fix each dynamic size: the batch at 2, and any other at 20. */
function fixedSizes(text) {
  return [...text.matchAll(/\bin (\w+): \w+\[([^\]]*\?[^\]]*)\]/g)].map(
    ([, input, shape]) => `--input=${input}=${shape.replace(/^\?/, 2).replaceAll('?', 20)}`,
  );
}

/** Writes a model from the text notation. */
function assemble(name, text) {
  writeFileSync(join(folder, `${name}.graph`), withFloatPorts(text));
  execute('examples/assemble', `${name}.graph`, '.');
  const file = readdirSync(folder).find((file) => [`${name}.tflite`, `${name}.circle`].includes(file));
  return { file, sizes: fixedSizes(text) };
}

/** Runs `fuselens optimize` without its own check, so that LiteRT alone judges each step. */
function save(from, passes, target, ...options) {
  const file = `${from}.${target}`;
  const args = [from, '--passes', passes, '--target', target, '--output', file, '--no-check', '--json'];
  return { file, steps: JSON.parse(execute('fuselens', 'optimize', ...args, ...options)).steps };
}

function optimize(model, passes, target) {
  const { file, steps } = save(model.file, passes, target);
  assert.notEqual(steps.length, 0, `${passes} changed nothing`);
  return { ...model, file };
}

/** LiteRT.js takes neither Circle's own operators nor dynamic sizes, so they are lowered and fixed first. */
function run({ file, sizes }) {
  const isRunnable = file.endsWith('.tflite') && sizes.length === 0;
  return runAsItIs(isRunnable ? file : save(file, LOWER_CIRCLE, 'tflite', ...sizes).file);
}

const runAsItIs = (file) => runInLiteRt(readFileSync(join(folder, file)), RANGES);

async function assertSameResults(before, after, intendedChange = 0) {
  const [expected, found] = [(await run(before)).flat(), (await run(after)).flat()];
  const types = (outputs) => outputs.map(({ dtype, shape }) => `${dtype}[${shape}]`);
  assert.deepEqual(types(found), types(expected), 'the types or shapes differ');
  const numbers = expected.map(({ values }) => values.filter(Number.isFinite));
  assert.ok(new Set(numbers.flat()).size > 1, 'the outputs are all alike, so they would show no fault');
  expected.forEach(({ values }, output) => {
    const largest = numbers[output].reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const tolerance = ROUNDING * largest + intendedChange;
    const now = found[output].values;
    const at = values.findIndex(
      (was, at) => !Object.is(was, now[at]) && !(Math.abs(was - now[at]) <= tolerance),
    );
    assert.equal(at, -1, `the values differ: ${values[at]} became ${now[at]}`);
  });
}

for (const file of readdirSync(SAMPLES)) {
  const name = basename(file, '.graph');
  const dropped = DROPPED_OUTPUTS[name];
  const note = dropped ? `, without ${dropped.output}, since ${dropped.why}` : '';
  for (const target of ['tflite', 'circle']) {
    test(`the sample ${name}, optimized for ${target}${note}`, async () => {
      const text = readFileSync(join(SAMPLES, file), 'utf8');
      const before = assemble(name, dropped ? text.replace(`, ${dropped.output}\n`, '\n') : text);
      await assertSameResults(before, optimize(before, 'default', target));
    });
  }
}

const examples = JSON.parse(execute('examples/pass_examples'));
for (const [pass, text] of Object.entries(examples)) {
  const reference = REFERENCES[pass];
  const note = reference ? `, against a reference, since ${reference.why}` : '';
  const target = CIRCLE_OPERATORS.some((name) => pass === `fuse-${name}`) ? 'circle' : 'tflite';
  test(`the example of ${pass}${note}`, async () => {
    const example = assemble(pass, text);
    if (reference)
      await assert.rejects(runAsItIs(example.file), /cannot run/, 'LiteRT now runs the example itself');
    const before = reference ? assemble(`${pass}-reference`, reference.model) : example;
    await assertSameResults(before, optimize(example, pass, target), INTENDED_CHANGE[pass]);
  });
}

test('every exception names a pass', () => {
  for (const pass of Object.keys({ ...REFERENCES, ...INTENDED_CHANGE })) assert.ok(pass in examples, pass);
});

test('a wrong rewrite is caught', async () => {
  const text = 'in x: f32[2,8]; a = ADD(x, 0.5); y = RELU6(a); out y';
  const right = assemble('right', text);
  for (const [part, fault, message] of [
    ['0.5', '0.5001', /values differ/],
    ['RELU6(a)', 'RELU(a)', /values differ/],
    ['y = RELU6(a)', 'root = SQRT(a); b = SQUARE(root); y = MINIMUM(b, 6.0)', /values differ/],
    ['y = RELU6(a)', 'b = RELU6(a); y = RESHAPE(b, [16])', /shapes differ/],
    ['y = RELU6(a)', 'y: f32[2,8] = CUSTOM:Relu6(a)', /cannot run/],
  ]) {
    await assert.rejects(assertSameResults(right, assemble('wrong', text.replace(part, fault))), message);
  }
});
