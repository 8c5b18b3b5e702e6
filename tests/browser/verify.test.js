import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/lib/shell.js';
import { audit } from './audit.js';
import { assemble, pageTest } from './harness.js';

async function showVerify(app, steps) {
  await app.settles(steps);
  if (steps > 0) await app.button('Last step').click();
  await app.painted(steps);
  if (!(await app.button('Verify').isVisible())) await app.button('Run').click();
  await app.button('Verify').click();
}

/** Gives the verdict, and the text of each runtime's card. */
async function verify(app, page) {
  await app.button('Verify in LiteRT').click();
  await page.locator('.verify[data-state=done]').waitFor();
  const [cpu, gpu, own] = await page.locator('.verify-card').allTextContents();
  return { verdict: await page.locator('.verify-status').textContent(), cpu, gpu, own };
}

pageTest('LiteRT.js is fetched on the first click, and confirms a step', async (app, page) => {
  const fetched = [];
  page.context().on('request', (request) => request.url().includes('litert') && fetched.push(request.url()));
  // As it is, LiteRT.js would take neither input, and give zeros for the outputs that are inputs.
  await app.open(
    assemble(
      'in q: i8[?,8]@0.5,-3; in n: i64[2]; x = DEQUANTIZE(q); sum = ADD(x, 0.25); y = RELU(sum); out y, q, n',
    ),
  );
  await showVerify(app, 1);
  await app.shows('Runs the original and step 1 on seeded values');
  assert.deepEqual(fetched, []);
  assert.doesNotMatch(readFileSync(join(root, 'dist/offline.js'), 'utf8'), /assets\/litert/);

  const { verdict, cpu, own } = await verify(app, page);
  assert.match(verdict, /^Step 1 agrees with the original in LiteRT/);
  assert.match(cpu, /Original.* ms.*Step 1.* ms.*y exact.*q exact.*n exact/);
  assert.match(own, /against LiteRT on the CPU.*y exact.*q exact.*n exact/);
  assert.equal(fetched.filter((url) => url.endsWith('.wasm')).length, 1);

  assert.deepEqual(await audit(page), []);

  await app.button('Previous step').click();
  await app.shows('Earlier');
});

pageTest('it tells a changed result from a refusal and an abort, and can be cancelled', async (app, page) => {
  await app.open(
    assemble('in x: f32[64]; r = FAKE_QUANT(x) min=-4.0 max=3.5 num_bits=4; y = TANH(r); out y'),
  );
  await app.tickOnly('remove-fake-quant');
  await showVerify(app, 1);
  const { verdict, cpu } = await verify(app, page);
  assert.match(verdict, /Step 1 and the original disagree.*remove-fake-quant changes results on purpose/);
  assert.match(cpu, /y off by [\d.]+% of the largest value/);

  await app.open(assemble('in x: f32[2,8]; y: f32[2,8] = CUSTOM:Mystery(x); out y'));
  await showVerify(app, 0);
  assert.match((await verify(app, page)).verdict, /cannot take this model.*custom operator Mystery/);

  // LiteRT aborts on a SUB of int16s that are not quantized.
  await app.open(
    assemble('in a: i16[2]; in x: f32[2]; b = SUB(a, a); sum = ADD(x, 0.5); y = RELU(sum); out y, b'),
  );
  await showVerify(app, 1);
  assert.match((await verify(app, page)).verdict, /fails on step 1, and on the original too.*aborted/);

  await app.open(
    assemble(`in x: f32[1]; y: f32[1] = WHILE(x) cond_subgraph_index=1 body_subgraph_index=2; out y
      graph forever; in a: f32[1]; same = EQUAL(a, a); out same
      graph body; in a: f32[1]; b = NEG(a); out b`),
  );
  await showVerify(app, 0);
  const started = page.waitForEvent('worker', (worker) => worker.url().includes('litert'));
  await app.button('Verify in LiteRT').click();
  const worker = await started;
  await Promise.all([worker.waitForEvent('close'), app.button('Cancel').click()]);
  await app.shows('Runs the original on seeded values');
});
