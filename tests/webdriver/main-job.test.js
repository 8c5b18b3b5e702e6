// The main job in the engines that the other tests do not use. Run `npm run build` first.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import sirv from 'sirv';
import { root } from '../../scripts/lib/shell.js';
import { listen } from '../browser/listen.js';
import { assemble, shell } from '../browser/native.js';
import { png } from '../browser/png.js';
import { withApp } from './app.js';
import { BROWSERS } from './browsers.js';

/** The first RELU fuses into the ADD. The last two operators would fuse into RELU_0_TO_1, which TFLite Micro lacks. */
const MODEL = assemble(`in x: f32[1,2]
  sum = ADD(x, [1.5,-4.0]); kept = RELU(sum); log = LOG(kept); low = RELU(log); y = MINIMUM(low, 1.0); out y`);
const INPUT = { name: 'x.bin', buffer: Buffer.from(Float32Array.of(0.5, 5).buffer) };
const COMMANDS = `fuselens edit model.tflite -o edited.tflite --rename y=score &&
  fuselens optimize edited.tflite -o out.tflite --device cpu`;

async function mainJob(app) {
  await app.pick([MODEL]);
  await app.painted(0);
  await app.click('Next step');
  await app.painted(1);
  await app.shows('Step 1 of 1');

  await app.choose('Device', 'cpu');
  await app.shows(' of 2');
  await app.click('Last step');
  await app.painted(2);

  // The logarithm of 0.5 + 1.5.
  await app.pick([INPUT]);
  await app.shows('0.6931');

  await app.click('Details');
  await app.click('y');
  await app.click('Edit');
  await app.type('Name', 'score');
  await app.shows('1 edit');
  await app.shows(' of 3');
  await app.click('Last step');
  await app.painted(3);

  await app.click('Save model');
  assert.deepEqual(await app.downloaded('model.step3.tflite'), shell(COMMANDS, [MODEL], 'out.tflite'));
  await app.click('Copy as command');
  await app.shows('Command copied');

  // One click saves two files, and WebKit drops the first if the second follows at once.
  await app.choose('Device', 'micro');
  await app.shows(' of 2');
  await app.click('Last step');
  await app.painted(2);
  await app.click('More');
  await app.click('Save as C array');
  assert.match(String(await app.downloaded('model.step2_resolver.h')), /AddLog/);
  assert.match(String(await app.downloaded('model.step2.cc')), /unsigned char/);
}

async function exportDialogIsCompact(app) {
  await app.click('More');
  await app.click('Export a picture…');
  const { height } = await app.on('//dialog[@open]', (dialog) => dialog.getRect());
  assert.ok(height < 250, `Four rows of buttons take ${height} px`);
}

/** Without WebGL, WebKitGTK has no way to read them, and must say so. */
async function translucentColoursAreKept(app, mayRefuse) {
  const model = assemble('in image: f32[1,1,1,3]; y = MEAN(image, [1,2]); out y');
  await app.pick([{ ...model, name: 'pixel.tflite' }, png('faint.png', [[[10, 200, 100, 7]]])]);
  await app.choose('Pixels', '0 to 255');
  const kept = ['10.00', '200.0', '100.0'].map((text) => `contains(., '${text}')`).join(' and ');
  await app.on(`//body[${kept}${mayRefuse ? " or contains(., 'changes the colours')" : ''}]`);
}

const site = await listen(sirv(join(root, 'dist')));
after(site.stop);

describe('a model is opened, stepped, fitted to a device, run, edited and saved', {
  concurrency: true,
}, () => {
  for (const browser of BROWSERS) {
    const missing = !browser.found && `${browser.needs} is not installed`;
    test(`in ${browser.name}`, { skip: !process.env.CI && missing }, async () => {
      assert.ok(!missing, missing);
      await withApp(browser, site.url, async (app) => {
        await mainJob(app);
        await translucentColoursAreKept(app, browser.name === 'WebKit');
        await exportDialogIsCompact(app);
        assert.deepEqual(await app.faults(), []);
      });
    });
  }
});
