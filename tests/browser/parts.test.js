import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { assemble, pageTest } from './harness.js';

/** `../a<b>.txt`, which holds "cat\n<i>dog</i>\n", as Python's `zipfile` writes it. */
const ZIP = Buffer.from(
  'UEsDBBQAAAAAAAAAIQD8FHGqDwAAAA8AAAALAAAALi4vYTxiPi50eHRjYXQKPGk+ZG9nPC9pPgpQSwECFAMUAAAAAAAAACEA' +
    '/BRxqg8AAAAPAAAACwAAAAAAAAAAAAAAgAEAAAAALi4vYTxiPi50eHRQSwUGAAAAAAEAAQA5AAAAOAAAAAAA',
  'base64',
);

function model() {
  // The options are {"k": 3}, from the `flatbuffers` package for Python.
  const { name, buffer } = assemble(`
    in x: f32[?,4]
    a = EXP(x)
    b = ADD(a, x)
    y: f32[?,4] = CUSTOM:Tail(b) bytes=6b0001030101010304022401
    out y`);
  return { name, buffer: Buffer.concat([buffer, ZIP]) };
}

async function downloaded(page, button) {
  const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
}

pageTest('the overview shows options and attached files, and leads to the graph', async (app, page) => {
  await app.open(model());
  await app.button('Overview').click();
  const tab = page.getByRole('region', { name: 'Overview' });
  await tab.locator('summary', { hasText: 'Tail' }).click();
  await app.shows('k 3', tab);
  await tab.getByText('../a<b>.txt').click();
  await app.shows('1<i>dog</i>', tab);
  const { name, buffer } = await downloaded(page, app.button('Download'));
  assert.deepEqual([name, buffer.toString()], ['a_b_.txt', 'cat\n<i>dog</i>\n']);
  await app.button('Show the operator').click();
  await app.shows('k3', app.section('Options'));
});

pageTest('a cut names the inputs that it still needs, and its part opens', async (app, page) => {
  await app.open(model());
  await app.button('Overview').click();
  await app.button('ADD').click();
  await app.section('Inputs').getByRole('button', { name: 'a', exact: true }).click();
  await app.button('Start a cut here').click();
  await app.shows('Keeps 2 of 3 operators');
  await app.shows('also takes t0 "x"');
  const part = await downloaded(page, app.button('Save part'));
  assert.match(part.name, /^model\.part\.from-t\d+\.tflite$/);
  await app.pick(part);
  await page.getByRole('heading', { name: part.name }).waitFor();
  await app.button('Overview').click();
  await app.shows('1 subgraph · 2 operators');
});

pageTest('a tensor that a step made leaves the cut when the steps change', async (app) => {
  await app.open(
    assemble('in x: f32[4]; a = MUL(x, 2.0); b = ADD(a, 3.0); y = MUL(b, 4.0); z = ABS(y); out z'),
  );
  await app.button('Last step').click();
  await app.painted(1);
  await app.page.keyboard.press('Control+f');
  await app.page.getByLabel('Find operators and tensors').fill('scaled');
  await app.rows('Results').first().click();
  await app
    .section('Outputs')
    .getByRole('button', { name: /scaled/ })
    .click();
  await app.button('End a cut here').click();
  await app.shows('Keeps 1 of 3 operators');
  await app.page.getByRole('combobox', { name: 'Target' }).selectOption('circle');
  await app.shows(/scaled.*has left the cut/);
  assert.equal(await app.button('Save part').count(), 0);
});
