import assert from 'node:assert/strict';
import { awaitPatches, graphCanvas, nextFrame } from './canvas.js';
import { assemble, pageTest } from './harness.js';

pageTest('a finger drags, two pinch, and a tap may miss by a little', async (app, page) => {
  await page.setViewportSize({ width: 400, height: 800 });
  const browser = await page.context().newCDPSession(page);
  await browser.send('Emulation.setTouchEmulationEnabled', { enabled: true, maxTouchPoints: 2 });
  await page.reload();
  await app.open(assemble('in x: f32[4]\ny = RELU(x)\nout y'));
  const card = async () => {
    await nextFrame(page);
    const [{ left, right, top, bottom }] = await awaitPatches(graphCanvas(page), 'activation');
    return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left };
  };
  /** Each frame lists where the fingers are. */
  const touch = async (...frames) => {
    for (const [index, fingers] of frames.entries()) {
      const touchPoints = fingers.map(([x, y], id) => ({ x, y, id }));
      await browser.send('Input.dispatchTouchEvent', {
        type: index ? 'touchMove' : 'touchStart',
        touchPoints,
      });
    }
    await browser.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  };
  const isNear = (a, b) => assert.ok(Math.abs(a - b) <= 3, `${a} is not near ${b}`);

  const start = await card();
  await touch([[60, 300]], [[60, 330]], [[60, 360]]);
  const { x, y, width } = await card();
  isNear(y, start.y + 60);

  const apart = (gap) => [
    [x - gap, y],
    [x + gap, y],
  ];
  await touch(apart(50), apart(75), apart(100));
  const pinched = await card();
  isNear(pinched.width, 2 * width);
  isNear(pinched.x, x);

  await touch([[x + width + 15, y]]);
  await app.details.getByRole('heading', { name: 'Relu' }).waitFor();
  assert.ok((await card()).y < (await app.details.boundingBox()).y, 'the details do not hide it');
  const { height } = await app.button('Next step').boundingBox();
  assert.ok(height >= 40);
});
