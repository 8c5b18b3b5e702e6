import assert from 'node:assert/strict';
import { audit } from './audit.js';
import { graphCanvas, nextFrame } from './canvas.js';
import { assemble, pageTest } from './harness.js';

/** This model has groups, subgraphs, weights, two steps, a rewrite that is blocked, and an error. */
const model = (activation) =>
  assemble(`
    in flag: bool[1]
    in x: f32[1,8,8,4]
    in five: f32[5]
    const w: f32[4,1,1,4] = random
    const b: f32[4] = random
    stem/a = CONV_2D(x, w, b) padding=SAME; stem/b = RELU(stem/a)
    stem/c = CONV_2D(stem/b, w, b) padding=SAME; stem/d = ${activation}(stem/c)
    head/a = ADD(stem/d, x); head/b = RELU(head/a); head/c = MUL(head/a, head/b); head/d = ABS(head/c)
    y = IF(flag, head/d) then_subgraph_index=1 else_subgraph_index=1
    wrong = ADD(x, five)
    out y, wrong, head/a
    graph negated
    in a: f32[1,8,8,4]
    minus = NEG(a)
    out minus`);

for (const width of [1280, 360]) {
  pageTest(`at ${width} px, no view has a serious finding or a misplaced control`, async (app, page) => {
    await page.setViewportSize({ width, height: 760 });
    await page.emulateMedia({ reducedMotion: 'reduce' });
    await page.reload();
    const faults = [];
    const check = async (view) => {
      await nextFrame(page);
      faults.push(...(await audit(page)).map((fault) => `${view}: ${fault}`));
    };
    const showSidebar = async (isShown) => {
      if ((await app.sidebar.isVisible()) !== isShown) await app.button('Passes and steps').click();
    };
    await check('the empty page');
    await app.pick({ name: 'text.tflite', buffer: Buffer.from('This is no model.') });
    await app.failure();
    await check('a failure');

    await app.open(model('RELU'));
    await app.button('Next step').click();
    await app.painted(1);
    await showSidebar(true);
    await app.unfoldPasses();
    await check('the passes and steps');
    await app.button('Explain fuse-relu').first().click();
    await page.locator('.pass-example canvas').waitFor();
    await page.getByRole('heading', { name: 'Passes' }).dispatchEvent('click');
    await check("a pass's picture");
    await app.button('Close explanation').click();
    for (const list of ['Not applied', 'Problems']) {
      await showSidebar(true);
      await page.getByRole('button', { name: new RegExp(`^${list} \\d`) }).click();
      await app.rows(list).first().click();
      await check(list);
    }

    await app.button('Fuselens').click();
    await app.open(model('RELU'));
    await showSidebar(false);
    await app.button('Next step').click();
    await app.painted(1);
    await graphCanvas(page).press('ArrowDown');
    await app.shows(/^Conv2D/, page.getByTestId('walk'));
    await page.keyboard.press('Enter');
    await app.section('Inputs').waitFor();
    await check("a walk, and an operator's details");
    await app.follow(/^w$/);

    for (const tab of await page.locator('.drawer-tabs > [aria-expanded]').all()) {
      await tab.click();
      await page.locator('.drawer-body > *').first().waitFor();
      await page.waitForLoadState('networkidle');
      await check(await tab.textContent());
    }

    await page.keyboard.press('Control+f');
    await page.getByLabel('Find operators and tensors').fill('stem');
    await app.rows('Results').first().waitFor();
    await check('the search');
    await page.keyboard.press('Escape');

    await app.button('More').click();
    await check('the menu');
    await app.button('Export a picture…').click();
    await page.getByRole('dialog').waitFor();
    await check('the export');
    await page.keyboard.press('Escape');
    await app.button('More').click();
    await app.button('Keyboard shortcuts').click();
    await page.getByRole('dialog').waitFor();
    await check('the keyboard map');
    await page.keyboard.press('Escape');

    await app.pick(model('RELU'), { ...model('TANH'), name: 'other.tflite' });
    await app.shows(/^Difference 1 of/);
    await app.button('Details').click();
    await check('a comparison');
    assert.deepEqual(faults, []);
  });
}
