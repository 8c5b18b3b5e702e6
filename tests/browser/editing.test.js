import assert from 'node:assert/strict';
import { audit } from './audit.js';
import { assemble, command, pageTest, shell } from './harness.js';

const NET = `
  in image: f32[1,4,4,3]
  in gain: f32[1]
  const w: f32[2,1,1,3] = random
  const b: f32[2] = 0
  const flat_shape: i32[2] = 1 32
  conv = CONV_2D(image, w, b) padding=SAME
  hidden = RELU(conv)
  flat = RESHAPE(hidden, flat_shape)
  features = MUL(flat, gain)
  pooled = MEAN(hidden, [1,2])
  scores = SOFTMAX(pooled) beta=1
  out features, scores`;

const file = (name, content) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
});

function npy(shape, values) {
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape},), }`.padEnd(117);
  const head = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, 'latin1');
  return Buffer.concat([head, Buffer.from(new Float32Array(values).buffer)]);
}

/** The page's forms, as a user handles them. */
function editor(app, page) {
  const forms = app.section('Edit');
  const count = (edits) => app.shows(new RegExp(`^${edits} edits?, `), app.sidebar);
  const follow = (section, name) => app.section(section).getByRole('button', { name, exact: true }).click();
  return {
    forms,
    count,
    follow,
    /** Selects an input or output, from the details of the subgraph. */
    async select(side, name) {
      await app.details.getByRole('button', { name: 'Close details' }).focus();
      await page.keyboard.press('Escape');
      await app.button('Details').click();
      await follow(side, name);
    },
    async type(label, text, within = forms) {
      await within.getByLabel(label, { exact: true }).fill(text);
      await page.keyboard.press('Enter');
    },
    async choose(label, choice) {
      await forms.getByRole('combobox', { name: label }).selectOption(choice);
    },
  };
}

async function openNet(app) {
  const model = assemble(NET);
  await app.open(model);
  await app.button('Details').click();
  return model;
}

async function copiedCommand(app) {
  await app.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await app.sidebar.getByRole('button', { name: 'Copy as command' }).click();
  await app.shows('Command copied');
  return app.page.evaluate(() => navigator.clipboard.readText());
}

const focused = (page) =>
  page.evaluate(() => document.activeElement.value ?? document.activeElement.className);

pageTest(
  'every kind of edit is saved, and the copied command saves the same bytes',
  async (app, page) => {
    const model = await openNet(app);
    const { forms, count, follow, select, type, choose } = editor(app, page);
    const [labels, weights] = [
      file("it's.txt", 'cat\ndog\n'),
      file('w.npy', npy([2, 1, 1, 3], [1, 2, 3, 4, 5, 6])),
    ];

    await follow('Outputs', 'scores');
    await app.button('Edit').click();
    await type('Name', 'features');
    assert.match(await forms.getByRole('alert').textContent(), /Two outputs would be called "features"/);
    assert.equal(await focused(page), 'features');
    await type('Name', 'classes');
    await app.painted(1);
    assert.equal(await focused(page), 'classes');
    await app.button('Move up').click();
    await app.shows('Output #0', forms);
    await forms.getByLabel('Attach labels…').setInputFiles(file('three.txt', 'a\nb\nc\n'));
    assert.match(await forms.getByRole('alert').textContent(), /3 labels.*2/);
    await forms.getByLabel('Attach labels…').setInputFiles(labels);
    await app.shows('cat, dog', forms);
    await app.shows("it's.txt", page.getByRole('table', { name: 'Changes outside the graph' }));
    assert.deepEqual(await audit(page), []);

    await app
      .section('Why this shape')
      .getByRole('button', { name: /SOFTMAX/ })
      .click();
    await type('beta', '0.5');
    await count(4);
    await follow('Inputs', 'pooled');
    await app.button('Make it an output').click();
    await count(5);

    await select('Inputs', 'gain');
    await app.button('Move up').click();
    await app.shows('Input #0', forms);
    await type('Remove it, and fix its values to', '2');
    await forms.getByLabel('Replace from .npy…').waitFor({ state: 'attached' });
    await type('Values', '3');
    await count(8);
    // Only a constant has values, so the edit that made one must stay.
    await app.rows('Steps').filter({ hasText: 'remove-input' }).hover();
    await app.button('Remove edit 7').click();
    await app.shows('The set edit cannot do without it', app.sidebar);

    await select('Inputs', 'image');
    await app.section('Read by').getByRole('button').click();
    await follow('Inputs', 'w');
    await forms.getByLabel('Replace from .npy…').setInputFiles(weights);
    await count(9);

    await app.resize('image', '1x8x8x3');
    await app.shows('cannot run at this size', app.sidebar);
    await app.sidebar.getByRole('button', { name: 'Make it fit' }).click();
    await count(10);

    await select('Outputs', 'features');
    await app.button('Remove output').click();
    await count(11);

    await select('Inputs', 'image');
    for (const [index, name] of ['Normalization in the metadata', 'Normalize in the graph'].entries()) {
      const form = forms.getByRole('form', { name });
      await form.getByLabel('Mean').fill('[127.5]');
      await type('Deviation', '127.5', form);
      await count(12 + index);
    }
    await choose('Channels', 'first');
    await app.button('Apply').click();
    await count(14);
    await choose('Type', 'uint8');
    await forms.getByLabel('Scale').fill('1');
    await type('Zero point', '0');
    await count(15);

    await app.button('Overview').click();
    await app.button('Edit metadata').click();
    await app.button('Strip names and debug data').click();
    await count(16);
    // Save applies what was typed but not entered.
    const author = `O'Neil $(echo "no") \`x\` \u001b[0m é`;
    await page.getByLabel('Author').fill(author);
    const saved = await app.save();
    await app.shows('17 edits, saved');

    const line = await copiedCommand(app);
    assert.doesNotMatch(line, /\p{Cc}/u);
    assert.deepEqual(shell(line, [model, labels, weights], saved.name), saved.buffer);

    // With nothing left to lose, the result opens without a question.
    await app.pick(saved);
    await page.getByRole('heading', { name: saved.name }).waitFor();
    await app.shows("it's.txt");
    const overview = JSON.parse(command(saved, 'overview', saved.name, '--json').stdout);
    const ports = [...overview.inputs, ...overview.outputs].map(
      ({ name, dtype, shape }) => `${name} ${dtype} ${shape}`,
    );
    assert.deepEqual(ports, ['image UINT8 1×3×8×8', 'classes FLOAT32 1×2', 'pooled FLOAT32 1×2']);
    assert.equal(await page.getByLabel('Author').inputValue(), author);
  },
  { reducedMotion: 'reduce' },
);

pageTest(
  'edits are undone, redone and removed, and none is lost without a word',
  async (app, page) => {
    const model = await openNet(app);
    const { count, follow, type } = editor(app, page);
    const edited = (...flags) => command(model, 'edit', model.name, '-o', 'out', ...flags).out;
    const plain = await app.save();

    await follow('Outputs', 'scores');
    await app.button('Edit').click();
    await type('Name', 'classes');
    await count(1);
    // In a field, the keys undo the text.
    await page.keyboard.press('Control+z');
    await page.keyboard.press('Escape');
    await app.button('Move up').click();
    await count(2);
    await app
      .section('Why this shape')
      .getByRole('button', { name: /SOFTMAX/ })
      .click();
    await type('beta', '2');
    await app.painted(3);
    // A refusal that comes after its form has closed is still told.
    await page.getByLabel('beta').fill('warm');
    await page.getByLabel('beta').evaluate(({ form }) => {
      form.requestSubmit();
      document.querySelector('[aria-label="Close details"]').click();
    });
    await app.shows('The edits were not changed');

    const questions = [];
    page.on('dialog', (dialog) => {
      questions.push(dialog.type());
      return dialog.dismiss();
    });
    await Promise.all([page.waitForEvent('dialog'), app.pick({ ...model, name: 'other.tflite' })]);
    await app.painted(3);
    await Promise.all([page.waitForEvent('dialog'), page.evaluate(() => location.reload())]);
    assert.deepEqual(questions, ['confirm', 'beforeunload']);

    await app.button('Previous step').click();
    await app.painted(2);
    await app.save();
    await app.shows('so it leaves out 1 edit');
    await app.shows('3 edits, not saved');

    await app.button('Remove edit 2').click();
    await count(2);
    assert.deepEqual(
      (await app.save()).buffer,
      edited('--rename', 'scores=classes', '--option', 'scores.beta=2'),
    );
    await app.shows('It has your edits, and stops before the passes');

    await app.button('Undo').click();
    await count(3);
    for (let undone = 0; undone < 3; undone++) await page.keyboard.press('Control+z');
    await app.painted(0);
    assert.deepEqual(await app.save(), plain);
    await page.keyboard.press('Control+Shift+z');
    await page.keyboard.press('Control+y');
    await app.painted(2);
    assert.deepEqual(
      (await app.save()).buffer,
      edited('--rename', 'scores=classes', '--order-outputs', 'scores,features'),
    );

    // The command takes the target, and a size that is only tried.
    await app.field('Target').selectOption('circle');
    await app.resize('image', '1x2x8x3');
    const saved = await app.save();
    assert.deepEqual(shell(await copiedCommand(app), [model], saved.name), saved.buffer);
  },
  { reducedMotion: 'reduce' },
);

pageTest(
  'with edits, a file stays with its input, advice is taken, and a link counts only the passes',
  async (app, page) => {
    const body = assemble(`in a: f32[2]; in b: f32[2]; in c: f16[2]
      gap = SUB(a, b); y = RELU(gap); wide = DEQUANTIZE(c); z = TANH(wide); out y, z`).buffer;
    await page.route('**/m.tflite', (route) => route.fulfill({ body }));
    await page.goto(`${page.url()}?url=m.tflite`);
    await app.painted(0);
    const { count, follow } = editor(app, page);
    const raw = (name, ...values) => file(name, Float32Array.from(values).buffer);
    await app.pick(raw('a.bin', 9, 5), raw('b.bin', 2, 1));
    await app.shows('7.000');

    await app.button('Details').click();
    await follow('Inputs', 'b');
    await app.button('Edit').click();
    await app.button('Move up').click();
    await count(1);
    await app.button('Next step').click();
    await app.painted(2);
    await page.waitForURL(/step=1:fuse-relu:/);
    await app.shows('from before the edits changed');
    await app.button('Inputs and outputs').click();
    await app.button('Run again').click();
    await app.shows(/^3 operators in/);
    await app.shows('7.000');
    // The edits are made again for another target, perhaps with other tensors.
    await app.field('Target').selectOption('circle');
    await app.shows('of the edits for another target');
    await app.field('Target').selectOption('tflite');

    await app.button('More').click();
    await app.button('Copy link').click();
    await app.shows('It does not hold your edits');

    await app.field('Device').selectOption('micro');
    await app.button('Devices').click();
    await app.button('Make this edit').click();
    await count(2);
    await app.shows('DEQUANTIZE', app.rows('Steps').nth(2));
  },
  { reducedMotion: 'reduce' },
);
