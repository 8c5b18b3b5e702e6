import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { graphCanvas, nextFrame, patches } from './canvas.js';
import { noteTexts, textsInPanes } from './canvasText.js';
import { assemble, command, pageTest, sample } from './harness.js';

const STILL = { reducedMotion: 'reduce' };
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const isBadge = ({ text }) => ['−', '+', '~'].includes(text);
const words = (texts) => texts.map(({ text }) => text);

async function next(app, step) {
  await app.button('Next step').click();
  await app.painted(step);
}

async function openSample(app, page, title) {
  await noteTexts(page);
  await page
    .getByRole('button', { name: title })
    .or(page.getByRole('link', { name: title }))
    .click();
  await app.painted(0);
}

/** The command draws the whole graph, so its picture has every mark. */
function drawnStep(name, step, target) {
  const file = sample(name);
  const { out, stderr } = command(
    file,
    'draw',
    file.name,
    '-o',
    'out',
    `--step=${step}`,
    `--target=${target}`,
  );
  assert.ok(out, stderr);
  return String(out);
}

/** The cards and texts that a pane's border cuts, as the browser lays the picture out, and the number of cards. */
function slicedIn(page, svg) {
  return page.evaluate((svg) => {
    const picture = new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement;
    document.body.append(picture);
    const sliced = [...picture.querySelectorAll(':scope > svg')].flatMap((pane) =>
      [...pane.querySelectorAll(':scope > g, :scope > text')].filter((part) => {
        const { x, y, width, height } = part.getBBox();
        const [right, bottom] = [pane.width.baseVal.value, pane.height.baseVal.value];
        return x < 0 || y < 0 || x + width > right || y + height > bottom;
      }),
    );
    picture.remove();
    return { sliced: sliced.map((part) => part.textContent), cards: picture.querySelectorAll('g').length };
  }, svg);
}

for (const [name, title, target] of [
  ['classifier', 'Image classifier', 'tflite'],
  ['segmenter', 'Segmentation net', 'tflite'],
  ['style-transfer', 'Style transfer', 'circle'],
  ['keyword-spotter', 'Keyword spotter', 'tflite'],
]) {
  pageTest(
    `every step of the ${name} sample is whole, central and different in the two panes`,
    async (app, page) => {
      await openSample(app, page, title);
      const count = await app.stepCount();
      assert.ok(count > 0);
      for (let step = 1; step <= count; step++) {
        await next(app, step);
        const panes = await textsInPanes(page, 2);
        const svg = drawnStep(name, step, target);
        assert.equal(panes.flat().filter(isBadge).length, svg.match(/>[−+~]</g)?.length ?? 0, `step ${step}`);
        assert.notDeepEqual(words(panes[0]), words(panes[1]), `step ${step}`);
        const heights = panes
          .flat()
          .filter(isBadge)
          .map(({ y }) => y);
        const middle = (Math.min(...heights) + Math.max(...heights)) / 2;
        assert.ok(Math.abs(middle - 0.5) < 0.2, `step ${step} is at ${middle}`);
        assert.deepEqual((await slicedIn(page, svg)).sliced, []);
      }
    },
    STILL,
  );
}

pageTest(
  'an operator that many became has its neighbours around it, and the zoom comes back afterwards',
  async (app, page) => {
    await openSample(app, page, 'Style transfer');
    const count = await app.stepCount();
    const sizes = [];
    let fusions = 0;
    for (let step = 1; step <= count; step++) {
      await next(app, step);
      const [before, after] = await textsInPanes(page, 2);
      const badges = before.filter(isBadge);
      if (badges.length <= 2 && fusions > 0) sizes.push(badges[0].size);
      if (badges.length < 8) continue;
      fusions++;
      const norm = after.find(isBadge);
      assert.ok(Math.abs(norm.y - 0.5) < 0.2);
      const near = after.filter(({ y }) => Math.abs(y - norm.y) < 0.25);
      assert.ok(words(near).includes('Conv2D'), `${words(near)}`);
    }
    assert.equal(fusions, 2);
    assert.deepEqual(sizes, [12], 'the step after the fusions is at full size');
  },
  STILL,
);

pageTest(
  'the operator that a removed one repeats is in view, and a change too large to read has a tour',
  async (app, page) => {
    await noteTexts(page);
    const repeating = (length) =>
      assemble(`in x: f32[4]; a0 = TANH(x)
        ${lines(length, (n) => `a${n + 1} = NEG(a${n})`)}
        b = TANH(x); y = MUL(a${length}, b); out y`);
    await app.open(repeating(9));
    await app.tickOnly('remove-common-subexpressions');
    await app.settles(1);
    await next(app, 1);
    const tanhs = async () =>
      (await textsInPanes(page, 2)).map((texts) => texts.filter(({ text }) => text === 'Tanh').length);
    assert.deepEqual(await tanhs(), [2, 1]);

    await app.open(
      assemble(`in x: f32[16]; const k: f32[16] = 2; const l: f32[16] = 2; const m: f32[16] = 2
        a = POW(x, k); b0 = POW(a, l)
        ${lines(60, (n) => `b${n + 1} = SIN(b${n})`)}
        y = POW(b60, m); out y`),
    );
    await app.settles(1);
    await next(app, 1);
    await nextFrame(page);
    const marks = await patches(graphCanvas(page), 'changed', [0, 0.5]);
    assert.ok(marks.at(-1).top - marks[0].bottom > 300, 'both ends are in view');
    await app.button('Look closer').click();
    assert.ok(words((await textsInPanes(page, 2))[0]).includes('l'));
    await app.button('Place 1 of 2 ›').click();
    assert.ok(words((await textsInPanes(page, 2))[0]).includes('m'));
  },
  STILL,
);

pageTest(
  'an exported picture slices no card and no label',
  async (app, page) => {
    // Six branches are wider than a picture of the change, so its sides cross cards too.
    const branch = (b) =>
      `c${b}_0 = CONV_2D(x, w, b) padding=SAME\n${lines(12, (n) => `c${b}_${n + 1} = CONV_2D(c${b}_${n}, w, b) padding=SAME`)}`;
    await app.open(
      assemble(`in x: f32[1,8,8,4]; const w: f32[4,3,3,4] = random; const b: f32[4] = random
        ${lines(6, branch)}
        r = RELU(c2_12); out c0_12, c1_12, r, c3_12, c4_12, c5_12`),
    );
    await app.tickOnly('fuse-relu');
    await app.settles(1);
    await next(app, 1);
    for (const extent of ['The change', 'In view']) {
      await app.button('More').click();
      await app.button('Export a picture…').click();
      await app.button(extent).click();
      const [download] = await Promise.all([page.waitForEvent('download'), app.button('Save SVG').click()]);
      const { sliced, cards } = await slicedIn(page, String(readFileSync(await download.path())));
      assert.deepEqual(sliced, []);
      assert.ok(cards > 4 && cards < 2 * 6 * 13, `${cards} cards`);
    }
  },
  STILL,
);

pageTest(
  'groups keep their labels when the graph is fitted, and a label opens its group',
  async (app, page) => {
    await noteTexts(page);
    const names = [...'abcdefghijklmnopqrstuvwx'].map((letter) => `part_${letter}`);
    // Each scope has another length, so that none is taken for a repeat.
    const scope = (n) =>
      lines(
        n + 3,
        (at) =>
          `${names[n]}/t${at} = SIN(${at ? `${names[n]}/t${at - 1}` : n ? `${names[n - 1]}/t${n + 1}` : 'x'})`,
      );
    await app.open(assemble(`in x: f32[4]\n${lines(names.length, scope)}\nout part_x/t25`));
    await app.button('Groups').click();
    const legible = async () => (await textsInPanes(page, 1))[0].filter(({ size }) => size >= 10);
    while (!words(await legible()).includes('operators')) await nextFrame(page);
    await app.button('Zoom to fit').click();
    const labels = await legible();
    assert.deepEqual(words(labels), names);

    const { x, y, width, height } = await graphCanvas(page).boundingBox();
    await page.mouse.click(x + labels[20].x * width + 4, y + labels[20].y * height);
    const isOpen = async () => (await legible()).some(({ text, x }) => text === names[20] && x < 0.1);
    for (let tries = 0; tries < 300 && !(await isOpen()); tries++);
    assert.ok(await isOpen());
  },
  STILL,
);
