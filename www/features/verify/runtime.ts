// LiteRT.js as the page uses it: downloaded on first use, with a worker for each model, since a model may abort it.
import compatScript from '@litertjs/core/wasm/litert_wasm_compat_internal.js?url';
import compatWasm from '@litertjs/core/wasm/litert_wasm_compat_internal.wasm?url';
import jspiScript from '@litertjs/core/wasm/litert_wasm_jspi_internal.js?url';
import jspiWasm from '@litertjs/core/wasm/litert_wasm_jspi_internal.wasm?url';
import { wrap } from 'comlink';
import type { Accelerator } from '../../lib';
import { downloadWasm } from '../../state/download';
import type { Build, LiteRtApi, Model } from './litert.worker';
import { failureOf } from './log';
import type { Outcome } from './outcome';

let downloaded: Promise<Build> | undefined;

/** Only the build with JSPI can share a model between GPU and CPU. It needs relaxed SIMD too. The other runs anywhere. */
export function downloadLiteRt(): Promise<Build> {
  const build = async (script: string, wasm: string) => ({
    script,
    wasm: await downloadWasm(wasm),
    canShare: wasm === jspiWasm,
  });
  const compat = () => build(compatScript, compatWasm);
  const orCompat = (error: unknown) =>
    error instanceof WebAssembly.CompileError ? compat() : Promise.reject(error);
  downloaded ??= ('Suspending' in WebAssembly ? build(jspiScript, jspiWasm).catch(orCompat) : compat()).catch(
    (error) => {
      downloaded = undefined;
      throw error;
    },
  );
  return downloaded;
}

export interface Attempt {
  outcome: Outcome;
  /** If it ran: the bytes of each output of its first run, and a way to time more runs. */
  ran?: { outputs: Uint8Array[]; time(runs: number): Promise<number> };
}

/** Runs a model once. Its worker lives until `lifetime` aborts. This rejects only then, or if LiteRT.js cannot start. */
export async function attempt(
  { file, inputs }: Model,
  accelerator: Accelerator,
  lifetime: AbortSignal,
): Promise<Attempt> {
  const build = await downloadLiteRt();
  lifetime.throwIfAborted();
  const worker = new Worker(new URL('./litert.worker.ts', import.meta.url));
  const api = wrap<LiteRtApi>(worker);
  const ended = new Promise<never>((_, reject) => {
    worker.onerror = (event) => {
      event.preventDefault();
      reject(new Error(event.message || 'its worker could not run'));
    };
    lifetime.addEventListener('abort', () => {
      worker.terminate();
      reject(lifetime.reason);
    });
  });
  const until = <Result>(call: Promise<Result>) => Promise.race([call, ended]);
  await until(api.start(build));
  const { outcome, outputs } = await until(api.run({ file, inputs }, accelerator, build.canShare)).catch(
    (error) => {
      lifetime.throwIfAborted();
      // LiteRT.js may abort outside any call.
      return { outcome: failureOf([], error.message), outputs: undefined };
    },
  );
  if (outputs) return { outcome, ran: { outputs, time: (runs) => until(api.time(runs)) } };
  worker.terminate();
  return { outcome };
}
