import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { chain, openTwoPasses } from './models.js';
import { storedZip } from './zip.js';

pageTest('the step keys step from a select, which ↑ and ↓ still change', async (app, page) => {
  const models = { 'a.tflite': chain(1).buffer, 'b.tflite': chain(3).buffer, 'c.tflite': chain(2).buffer };
  await app.open({ name: 'three.task', buffer: storedZip(models) });
  const [picker, target] = ['Model', 'Target'].map((name) => page.getByRole('combobox', { name }));
  await picker.press('ArrowDown');
  await app.settles(3);
  for (const [select, value] of [
    [picker, 'b.tflite'],
    [target, 'tflite'],
  ]) {
    for (const [key, step] of Object.entries({ ArrowRight: 1, End: 3, ArrowLeft: 2, Home: 0 })) {
      await select.press(key);
      await app.painted(step);
      assert.equal(await select.inputValue(), value);
    }
  }
  await target.press('ArrowDown');
  assert.equal(await target.inputValue(), 'circle');
});

pageTest('the step keys open no other model while there is nothing to step through', async (app, page) => {
  const { buffer } = chain(1);
  await app.pick({ name: 'two.task', buffer: storedZip({ cut: buffer.subarray(0, 40), whole: buffer }) });
  await app.failure();
  const picker = page.getByRole('combobox', { name: 'Model' });
  await picker.press('ArrowRight');
  await picker.press('End');
  assert.equal(await picker.inputValue(), 'cut');
});

pageTest('every key works from the slider', async (app, page) => {
  await openTwoPasses(app);
  await page.getByRole('slider').focus();
  const keys = { 'Shift+ArrowRight': 2, ArrowRight: 3, Home: 0, p: 5 };
  for (const [key, step] of Object.entries(keys)) {
    await page.keyboard.press(key);
    await app.painted(step);
  }
});

pageTest('a double click on Skip or Restore acts on one step, however slow it is', async (app, page) => {
  /** The second click comes once the first has had its effect. */
  async function doubleClick(button, count) {
    await button.click();
    await app.settles(count);
    await app.state('drawn');
    await app.button('Skip').waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await app.save();
    assert.equal(await app.stepCount(), count);
  }
  await app.open(chain(6));
  await app.button('Next step').click();
  await doubleClick(app.button('Skip'), 5);
  await doubleClick(app.button('Skip step 1'), 4);
  await doubleClick(app.button('Restore').first(), 5);

  // The step buttons act on every click of a double click.
  await app.button('Next step').dblclick();
  await app.painted(3);
});
