// Runs one model in LiteRT.js. It is a classic worker, since LiteRT.js loads its own script with `importScripts`.
import { type CompiledModel, getWebGpuDevice, loadAndCompile, loadLiteRt, Tensor } from '@litertjs/core';
import { expose, transfer } from 'comlink';
import type { Accelerator, LiteRtInput } from '../../lib';
import { errorsIn, failureOf, leftToCpu } from './log';
import type { Outcome } from './outcome';

export interface Build {
  /** The address of LiteRT.js's script. */
  script: string;
  wasm: WebAssembly.Module;
  /** Whether it can leave a part of a model to the CPU. */
  canShare: boolean;
}

export interface Model {
  file: Blob;
  inputs: LiteRtInput[];
}

const NO_SHARING = 'the GPU does not take the whole model, and this browser cannot leave the rest to the CPU';

/** What the runtime has printed. */
const log: string[] = [];
let model: CompiledModel;
let inputs: Tensor[];

/** Gives the bytes of the outputs that are wanted. */
async function runOnce(isWanted: (output: Tensor) => boolean): Promise<Uint8Array[]> {
  log.length = 0;
  const bytes = [];
  for (const output of await model.run(inputs)) {
    if (isWanted(output) && errorsIn(log).length === 0)
      bytes.push(new Uint8Array((await output.data()).buffer));
    output.delete();
  }
  if (errorsIn(log).length > 0) throw new Error();
  return bytes;
}

const api = {
  async start({ script, wasm }: Build) {
    const hear = (line: string): void => void log.push(line);
    await new Promise((resolve, reject) => {
      const instantiateWasm = (
        imports: WebAssembly.Imports,
        done: (instance: WebAssembly.Instance) => void,
      ) => void WebAssembly.instantiate(wasm, imports).then(done, reject);
      Object.assign(self, { Module: { print: hear, printErr: hear, instantiateWasm } });
      loadLiteRt(script).then(resolve, reject);
    });
    const device = getWebGpuDevice();
    device?.addEventListener('uncapturederror', ({ error }) =>
      hear(`ERROR: ${error.message.split('\n')[0]}`),
    );
    void device?.lost.then(({ message }) => hear(`ERROR: The GPU was lost. ${message}`));
  },

  /** Loads the model, and runs it once. */
  async run(
    given: Model,
    accelerator: Accelerator,
    canShare: boolean,
  ): Promise<{ outcome: Outcome; outputs?: Uint8Array[] }> {
    try {
      log.length = 0;
      // In float16 the GPU could not keep the tolerances.
      const options = { accelerator, gpuOptions: { precision: 'fp32' } } as const;
      model = await loadAndCompile(new Uint8Array(await given.file.arrayBuffer()), options);
      // LiteRT.js may have put the whole model on the CPU instead.
      const isWhole = model.options.accelerator === accelerator && model.isFullyAccelerated;
      const gpu = accelerator === 'webgpu' ? { isWhole, leftToCpu: leftToCpu(log) } : undefined;
      if (gpu && !isWhole && !canShare) return { outcome: { kind: 'refused', cause: NO_SHARING } };
      inputs = given.inputs.map(([values, shape]) => new Tensor(values, shape));
      const outputs = await runOnce(() => true);
      return transfer(
        { outcome: { kind: 'ran', gpu }, outputs },
        outputs.map(({ buffer }) => buffer),
      );
    } catch (error) {
      return { outcome: failureOf(log, error instanceof Error ? error.message : String(error)) };
    }
  },

  /** The milliseconds that this many more runs take. Only reading its outputs waits for the GPU. */
  async time(runs: number): Promise<number> {
    const start = performance.now();
    for (let run = 0; run < runs; run++) await runOnce((output) => output.accelerator !== 'wasm');
    return performance.now() - start;
  },
};

export type LiteRtApi = typeof api;

expose(api);
