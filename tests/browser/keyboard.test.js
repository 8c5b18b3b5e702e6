import assert from 'node:assert/strict';
import { graphCanvas, nextFrame } from './canvas.js';
import { assemble, pageTest } from './harness.js';
import { chain } from './models.js';

/** Presses a key, and waits for the walk to say this. */
async function press(page, key, speech) {
  await page.keyboard.press(key);
  await page.getByTestId('walk').filter({ hasText: speech }).waitFor({ state: 'attached' });
}

pageTest(
  'the keyboard map opens on ? and from the menu, and holds the keys while open',
  async (app, page) => {
    await app.open(chain(2));
    await app.settles(2);
    const map = page.getByRole('dialog', { name: 'Keyboard shortcuts' });
    await page.keyboard.press('Shift+?');
    await map.waitFor();
    const keysOf = (does) => map.locator('dl > div', { hasText: does }).locator('kbd').allTextContents();
    assert.deepEqual(await keysOf('Previous or next pass'), ['Shift ←', 'Shift →']);
    assert.deepEqual(await keysOf('Zoom'), ['+', '−', '0']);
    await page.keyboard.press('End');
    await page.keyboard.press('Escape');
    await map.waitFor({ state: 'detached' });
    await page.keyboard.press('ArrowRight');
    await app.painted(1);
    await app.button('More').click();
    await app.button('Keyboard shortcuts').click();
    await map.waitFor();
  },
);

pageTest('arrows walk along edges and among branches, and step again afterwards', async (app, page) => {
  await app.open(
    assemble(`
      in x: f32[2,3]
      const k: f32[3] = random
      sine = SIN(x); scaled = MUL(sine, k)
      cosine = COS(x)
      sum = ADD(scaled, cosine)
      y = RELU(sum)
      out y`),
  );
  await app.tickOnly('fuse-relu');
  await app.settles(1);
  await page.keyboard.press('g');
  await press(page, 'ArrowDown', /^Input x\. Is 2×3 f32\.$/);
  await press(page, 'ArrowUp', 'No edge leads up');
  await press(page, 'ArrowDown', /^Sin\. Takes 2×3 f32\. Gives 2×3 f32\. Reader . of 2\.$/);
  await press(page, 'ArrowRight', /^Cos\./);
  await press(page, 'ArrowDown', /^Add\. Takes 2×3 f32 and 2×3 f32\. Gives 2×3 f32\.$/);
  await press(page, 'ArrowUp', /^Cos\..* Producer . of 2\.$/);
  await press(page, 'ArrowLeft', /^Mul\. Takes 2×3 f32\. With /);
  await page.keyboard.press('Enter');
  await app.shows('scaled', app.details);

  await page.keyboard.press('Escape');
  await page.keyboard.press('ArrowRight');
  await app.painted(1);
  await press(page, 'ArrowDown', /^Add, Relu, changed\..* After\.$/);
  await press(page, 'x', /^Add, changed\..* Before\.$/);
  await press(page, 'ArrowDown', /^Relu, removed\./);
  await press(page, 'ArrowDown', /^Output y\./);
});

pageTest('a walk enters and leaves groups, and the view follows it', async (app, page) => {
  await page.emulateMedia({ reducedMotion: 'reduce' });
  const negations = Array.from({ length: 20 }, (_, n) => `tail/n${n + 1} = NEG(tail/n${n})`);
  await app.open(
    assemble(`
      in x: f32[4]
      head/a = SIN(x); head/b = COS(head/a); head/c = EXP(head/b); head/d = LOG(head/c)
      tail/n0 = ABS(head/d)
      ${negations.join('\n')}
      out tail/n20`),
  );
  await graphCanvas(page).focus();
  for (let node = 0; node < 27; node++) await page.keyboard.press('ArrowDown');
  await press(page, 'ArrowLeft', 'No other branch');
  await nextFrame(page);
  const [ring, view] = [
    await page.locator('.walk-ring').boundingBox(),
    await graphCanvas(page).boundingBox(),
  ];
  assert.ok(ring.y > view.y && ring.y + ring.height < view.y + view.height);

  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');
  await app.button('Groups').click();
  await page.getByRole('img', { name: 'Minimap' }).waitFor({ state: 'detached' });
  await page.keyboard.press('g');
  await press(page, 'ArrowDown', /^Input x/);
  await press(page, 'ArrowDown', /^Closed group head/);
  await press(page, 'Enter', /^Sin\./);
  await press(page, 'ArrowDown', /^Cos\./);
  await press(page, 'Backspace', /^Closed group head/);
  await press(page, 'ArrowDown', /^Closed group tail/);
});

pageTest('the drawer is resized by pointer and by key, and Esc closes it', async (app, page) => {
  await app.open(chain(2));
  await app.button('Overview').click();
  const edge = page.getByRole('separator', { name: 'Height of the drawer' });
  const start = await edge.boundingBox();
  await edge.hover();
  await page.mouse.down();
  await page.mouse.move(start.x, start.y + start.height / 2 - 100);
  await page.mouse.up();
  const dragged = await edge.boundingBox();
  assert.ok(Math.abs(start.y - 100 - dragged.y) <= 1);
  await edge.press('ArrowDown');
  assert.ok((await edge.boundingBox()).y > dragged.y + 20);
  await edge.press('Escape');
  await edge.waitFor({ state: 'detached' });
  assert.equal(await page.locator(':focus').textContent(), 'Overview');
});
