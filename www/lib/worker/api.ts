// The worker's methods, which `Core` calls through Comlink.
import init, { example, modelsIn, type Scene, type SvgOptions, svg } from '../../wasm/fuselens';
import { removeOldSpools } from './collect';
import { comparisonMethods } from './comparison';
import { type Files, openForLibrary, type SentFile } from './library';
import { modelMethods, type OpenOptions, openModel, transferScene } from './model';
import { expectRest, joinRest } from './rest';

/** The methods of each model and comparison. A handle is an index into this list. */
const objects: object[] = [];

export const workerApi = (files: Files) => ({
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

  openForLibrary(file: SentFile, name: string | undefined, sideFiles: Map<string, SentFile>) {
    const { methods, ...facts } = openForLibrary(files, file, name, sideFiles);
    return { ...facts, handle: objects.push(methods) - 1 };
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
});

export type WorkerApi = ReturnType<typeof workerApi>;
