import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { branches, chain } from './models.js';

pageTest('a dropped model is stepped, saved as of that step, and opened again', async (app, page) => {
  await app.state('empty');
  await app.drop(chain(3));
  await app.painted(0);
  assert.equal(await app.operators(), '6 operators');
  const picture = () => page.getByRole('region', { name: 'Graph' }).screenshot();

  await app.button('Last step').click();
  await app.painted(3);
  const last = await picture();
  await app.button('Previous step').click();
  await app.painted(2);
  assert.equal(await app.operators(), '6 → 4 operators');
  assert.ok(!last.equals(await picture()));

  const saved = await app.save();
  assert.equal(saved.name, 'model.step2.tflite');
  assert.equal(saved.buffer.toString('latin1', 4, 8), 'TFL3');
  await app.open(saved);
  assert.equal(await app.operators(), '4 operators');
  assert.equal(await app.stepCount(), 1);
});

pageTest('every click counts, even before any step has been found', async (app, page) => {
  await app.pick(chain(1500));
  await page.evaluate(async () => {
    const button = (name) => document.querySelector(`[aria-label="${name}"]`);
    while (!button('Next step')) await new Promise(requestAnimationFrame);
    for (let click = 0; click < 40; click++) button('Next step').click();
  });
  await app.painted(40);
  await app.button('Last step').click();
  await app.button('Previous step').click();
  await app.painted(1499);
  assert.ok((await app.rows('Steps').count()) < 50, 'the list holds only the rows near its view');
  await app.shows('1499', page.getByRole('row', { selected: true }));
});

pageTest('the keyboard steps, and stops at both ends', async (app, page) => {
  await app.open(chain(3));
  await app.stepCount();
  const keys = ['ArrowLeft', 'ArrowRight', 'End', 'ArrowRight', 'ArrowLeft', 'Home'];
  const steps = [0, 1, 3, 3, 2, 0];
  for (const [index, key] of keys.entries()) {
    await page.keyboard.press(key);
    await app.painted(steps[index]);
  }
  await page.getByRole('grid', { name: 'Steps' }).press('End');
  await app.painted(3);
  await page.keyboard.press('ArrowUp');
  await app.painted(2);
});

pageTest('play runs to the last step and stops', async (app) => {
  await app.open(chain(2));
  await app.button('Play').click();
  await app.painted(2);
  await app.button('Play').waitFor();
});

pageTest('the first entry shows stored beside inferred', async (app, page) => {
  await app.open(chain(1));
  await app.button('Next step').click();
  await app.painted(1);
  await app.rows('Steps').filter({ hasText: 'Shape and type inference' }).click();
  await app.painted(0);
  await page.getByRole('button', { name: 'Stored and inferred', pressed: true }).waitFor();
});

pageTest('a step leads to its subgraph, and the picker to any other', async (app, page) => {
  await app.open(branches());
  await app.button('Details').click();
  await app.button('Next step').click();
  await app.painted(1);
  const picker = page.getByRole('combobox', { name: 'Subgraph' });
  assert.equal(await picker.inputValue(), '1');
  await app.shows('doubled', app.details);
  await picker.selectOption('2');
  await app.shows('negated', app.details);
});
