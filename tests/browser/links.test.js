import assert from 'node:assert/strict';
import { assemble, pageTest } from './harness.js';

/** Tensors 2, 4 and 6 are the results of the three RELUs, and operator 4 is the MUL. */
const MODEL = `in x: f32[?,4]
  a = ADD(x, x); p = RELU(a); b = SUB(p, x); q = RELU(b); c = MUL(q, x); r = RELU(c); out r`;

async function linkOpener(page) {
  const site = page.url();
  const body = assemble(MODEL).buffer;
  await page.route(`${site}m.tflite`, (route) => route.fulfill({ body }));
  return (view) => page.goto(`${site}?url=m.tflite${view}`);
}

/** As Safari does, refuses to copy once the click's handlers have returned. */
function copyOnlyInClicks() {
  const { clipboard } = navigator;
  for (const name of ['write', 'writeText']) {
    const write = clipboard[name].bind(clipboard);
    clipboard[name] = (data) =>
      window.event?.type === 'click' ? write(data) : Promise.reject(new Error('refused'));
  }
}

pageTest('the address follows the view, shows it again, and is cleared by a file', async (app, page) => {
  const view =
    '&target=circle&passes=fuse-relu&skip=fuse-relu:0:2&input=x:7,4&step=2:fuse-relu:0:6&panes=1&select=op:4';
  await (await linkOpener(page))(view);
  await app.painted(2);
  await app.shows('op4', app.details);
  await app.shows('7×4', app.details);
  await app.shows('Skipped');
  await page.getByRole('button', { name: 'One graph', pressed: true }).waitFor();

  await app.button('Previous step').click();
  const moved = view.replace('2:fuse-relu:0:6', '1:fuse-relu:0:4');
  await page.waitForURL((url) => url.search === `?url=m.tflite${moved}`);
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(copyOnlyInClicks);
  await app.button('More').click();
  await app.button('Copy link').click();
  await app.shows('Link copied');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), page.url());

  await app.open(assemble(MODEL));
  assert.equal(new URL(page.url()).search, '');
});

pageTest('a link says what has moved, is gone, or makes no sense', async (app, page) => {
  const open = await linkOpener(page);
  await open('&passes=fuse-relu,bogus&step=1:fuse-relu:0:6&select=op:1&subgraph=4&input=x:1.5&panes=9');
  const faults = [
    /is now step 3/,
    /op:1, does not exist/,
    /called bogus/,
    /subgraph=4/,
    /input=x:1.5/,
    /panes=9/,
  ];
  for (const fault of faults) await app.shows(fault);
  await app.painted(3);
  await open('&passes=fuse-relu&step=2:fuse-relu:0:5');
  await app.shows(/step 2 \(fuse-relu\) is not among the 3 steps/);
  await app.painted(0);
});
