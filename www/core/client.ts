import { type Remote, wrap } from 'comlink';
import wasmUrl from '../wasm/fuselens_bg.wasm?url';
import { download } from './download';
import type { WorkerApi } from './worker';

export type CoreApi = Remote<WorkerApi>;

let compiled: WebAssembly.Module | undefined;

/** Not streamed, which would need every host to send the right content type. */
async function compile(): Promise<WebAssembly.Module> {
  compiled ??= await WebAssembly.compile(await (await download(wasmUrl)).arrayBuffer());
  return compiled;
}

/** Whether the core turned a request down in good order. After any other error it cannot be trusted. */
export function isRefusal(error: unknown): error is Error {
  return error instanceof Error && error.name === 'Refusal';
}

/** One worker that runs the Rust core. */
export class Core {
  readonly api: CoreApi;
  /** Resolves once `api` can be called. */
  readonly started: Promise<void>;
  /** Rejects if the worker fails outside any call. */
  readonly died: Promise<never>;
  readonly #worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });

  constructor() {
    this.api = wrap<WorkerApi>(this.#worker);
    this.died = new Promise((_, reject) => {
      this.#worker.onerror = (event) => reject(new Error(event.message || 'its worker could not run'));
    });
    this.started = Promise.race([compile().then((module) => this.api.start(module)), this.died]);
  }

  /** Calls in progress never finish. */
  stop(): void {
    this.#worker.terminate();
  }
}
