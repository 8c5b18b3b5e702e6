// The worker's entry point. `Core` calls these methods through Comlink.
import { expose } from 'comlink';
import init, { example, modelsIn, type Scene, type SvgOptions, svg } from '../../wasm/fuselens';
import { removeOldSpools } from './collect';
import { comparisonMethods } from './comparison';
import { modelMethods, type OpenOptions, openModel, transferScene } from './model';
import { expectRest, joinRest } from './rest';

/** The methods of each model and comparison. A handle is an index into this list. */
const objects: object[] = [];

const api = {
  objects,

  async start(module: WebAssembly.Module) {
    expectRest(await init({ module_or_path: module }));
    // This fails if nothing was ever spooled, or if the browser gives no storage.
    removeOldSpools().catch(() => {});
  },

  joinRest,

  open(file: Blob, options: OpenOptions) {
    const { model, result } = openModel(file, options);
    return { ...result, handle: objects.push(modelMethods(model)) - 1 };
  },

  newComparison() {
    return objects.push(comparisonMethods()) - 1;
  },

  modelsIn,

  example(pass: string) {
    return transferScene(example(pass));
  },

  svg(scene: Scene, options: SvgOptions) {
    return new Blob([svg(scene, options)], { type: 'image/svg+xml' });
  },
};

export type WorkerApi = typeof api;

expose(api);
