import { type Endpoint, type Remote, wrap } from 'comlink';
import type { Scene, SvgOptions } from '../wasm/fuselens';
import type { WorkerApi } from './worker/api';
import type { ComparisonMethods } from './worker/comparison';
import type { LibraryMethods, SentFile } from './worker/library';
import type { ModelMethods, OpenOptions, OpenResult } from './worker/model';

export type ModelApi = Remote<ModelMethods>;
export type ComparisonApi = Remote<ComparisonMethods>;
export type LibraryApi = Remote<LibraryMethods>;

/** What `Core` needs of a browser's `Worker`. */
export interface CoreWorker extends Endpoint {
  onerror: ((event: ErrorEvent) => unknown) | null;
  terminate(): void;
}

export interface OpenedModel extends OpenResult {
  api: ModelApi;
  /** What it was opened from, so that another worker can open it too. */
  source: { file: Blob; options: OpenOptions };
}

/** The core's two files, compiled. Any number of workers can share them. */
export interface CoreParts {
  /** The file at `firstWasmUrl`, which opens and draws a model. */
  first: Promise<WebAssembly.Module>;
  /** Gets the file at `restWasmUrl`. */
  rest(): Promise<WebAssembly.Module>;
}

/** A worker that runs the Rust core. It may hold any number of models, and stopping it frees them all. */
export class Core {
  /** Resolves once the wasm module runs. The methods wait for that themselves. */
  readonly started: Promise<void>;
  /** Rejects if the worker fails outside any call. */
  readonly died: Promise<never>;
  readonly #worker: CoreWorker;
  readonly #api: Remote<WorkerApi>;
  #completed: Promise<void> | undefined;

  constructor(
    private readonly parts: CoreParts,
    worker: CoreWorker = new Worker(new URL('./worker/worker.ts', import.meta.url), { type: 'module' }),
  ) {
    this.#worker = worker;
    this.#api = wrap(worker);
    this.died = new Promise((_, reject) => {
      this.#worker.onerror = (event) => reject(new Error(event.message || 'its worker could not run'));
    });
    this.started = Promise.race([parts.first.then((module) => this.#api.start(module)), this.died]);
  }

  /** Gives the worker the rest of the core. Until then, or if that fails, a call that needs it downloads it by itself. */
  complete(): Promise<void> {
    this.#completed ??= Promise.all([this.parts.rest(), this.started])
      .then(([rest]) => this.#api.joinRest(rest))
      .catch(() => {});
    return this.#completed;
  }

  /** Opens a model, with the default passes. */
  async open(file: Blob, options: OpenOptions = {}): Promise<OpenedModel> {
    const { handle, ...result } = await this.#call(() => this.#api.open(file, options));
    return { ...result, api: this.#object(handle), source: { file, options } };
  }

  /** Opens a model for the npm package, whose every call may need the whole core. */
  async openForLibrary(file: SentFile, name: string | undefined, sideFiles: Map<string, SentFile>) {
    void this.complete();
    const { handle, ...facts } = await this.#call(() => this.#api.openForLibrary(file, name, sideFiles));
    return { ...facts, api: this.#object<LibraryApi>(handle) };
  }

  /** Begins a comparison, which is then given its two models. */
  async newComparison(): Promise<{ api: ComparisonApi }> {
    return { api: this.#object(await this.#call(() => this.#api.newComparison())) };
  }

  /** The names of the models in a file. There are none if it is neither a model nor a container. */
  modelsIn(file: Blob): Promise<string[]> {
    return this.#call(() => this.#api.modelsIn(file));
  }

  /** A small graph before and after a pass, which shows what the pass does. */
  example(pass: string): Promise<Scene> {
    return this.#call(() => this.#api.example(pass));
  }

  svg(scene: Scene, options: SvgOptions): Promise<Blob> {
    return this.#call(() => this.#api.svg(scene, options));
  }

  /** Ends the worker. Calls in progress never settle. */
  stop(): void {
    this.#worker.terminate();
  }

  /** Ends the worker when `lifetime` aborts. The promise rejects then, or when the worker dies. */
  stopWith(lifetime: AbortSignal): Promise<never> {
    return new Promise((_, reject) => {
      this.died.catch(reject);
      lifetime.addEventListener('abort', () => {
        this.stop();
        reject(lifetime.reason);
      });
    });
  }

  #call<Result>(call: () => Promise<Result>): Promise<Result> {
    return Promise.race([Promise.all([this.started, this.#completed]).then(call), this.died]);
  }

  /** Comlink follows a path of properties, so an object in the worker needs no channel of its own. */
  #object<Api>(handle: number): Api {
    return (this.#api.objects as unknown as Api[])[handle];
  }
}
