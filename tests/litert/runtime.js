// Runs a model in LiteRT.js, which is the real runtime compiled to WebAssembly.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { mock } from 'node:test';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import { loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';

/** The build without relaxed SIMD, whose rounding would depend on the processor. */
const SCRIPT = fileURLToPath(
  new URL('../wasm/litert_wasm_compat_internal.js', import.meta.resolve('@litertjs/core')),
);

/** What the runtime has printed about the current model. */
const log = [];

// LiteRT.js expects a page or a worker, so this lends it the globals that it uses in a worker.
Object.assign(globalThis, {
  self: globalThis,
  Module: { printErr: (line) => log.push(line) },
  importScripts(path) {
    const script = `(require, __dirname) => {${readFileSync(path, 'utf8')}\nreturn ModuleFactory; }`;
    globalThis.ModuleFactory = runInThisContext(script, path)(createRequire(path), dirname(path));
  },
});
// Loading warns that there is no GPU.
const warn = mock.method(console, 'warn', () => {});
await loadLiteRt(SCRIPT);
warn.mock.restore();

/** The same numbers for the same seed, from `low` to `high`. This is Lehmer's generator. */
function randomNumbers(seed, [low, high]) {
  let state = seed;
  return () => {
    state = (state * 48271) % 0x7fffffff;
    return low + ((high - low) * state) / 0x7fffffff;
  };
}

/** For each range, the model's outputs on inputs from that range. An integer input gets 0 or 1, a valid index. */
export async function runInLiteRt(bytes, ranges) {
  log.length = 0;
  try {
    const model = await loadAndCompile(bytes, { accelerator: 'wasm' });
    const trials = [];
    for (const range of ranges) trials.push(await runOnce(model, randomNumbers(123456789, range)));
    model.delete();
    // A failed run throws nothing, and leaves whatever was in memory as its outputs.
    if (log.some((line) => line.startsWith('ERROR'))) throw new Error('it logged an error');
    return trials;
  } catch (cause) {
    throw new Error(`LiteRT cannot run the model: ${cause.message}\n${log.join('\n')}`, { cause });
  }
}

async function runOnce(model, next) {
  const inputs = model.getInputDetails().map(({ dtype, shape }) => {
    const length = shape.reduce((count, size) => count * size, 1);
    const values =
      dtype === 'int32' ? Int32Array.from({ length }, () => next() > 1) : Float32Array.from({ length }, next);
    return new Tensor(values, shape);
  });
  const outputs = await model.run(inputs);
  const results = outputs.map((tensor) => ({
    dtype: tensor.type.dtype,
    shape: [...tensor.type.layout.dimensions],
    values: [...tensor.toTypedArray()],
  }));
  for (const tensor of [...inputs, ...outputs]) tensor.delete();
  return results;
}
