// The Rust core, off the page's thread. A worker serves one model, and ending it frees everything.
import { expose, transfer } from 'comlink';
import type { SceneMode, Settings, Subject } from '../wasm/fuselens';
import init, { OpenModel, passes } from '../wasm/fuselens';

/** What to draw: one subgraph, as of a step. */
export interface View {
  step: number;
  subgraph: number;
  mode: SceneMode;
}

/** How long a request may have to wait behind the search for steps. */
const SLICE_MS = 30;
const STEPS_BETWEEN_CLOCK_READS = 4;

let model: OpenModel;

function at(step: number): OpenModel {
  model.seek(step);
  return model;
}

const api = {
  async start(module: WebAssembly.Module) {
    await init({ module_or_path: module });
  },

  /** Browsers compile each function when it is first called, so a tiny model pays for that ahead of time. */
  warmUp(file: Blob) {
    const tiny = new OpenModel(file);
    tiny.overview();
    tiny.scene(0, 'single');
    tiny.free();
  },

  open(file: Blob) {
    model = new OpenModel(file);
    return { overview: model.overview(), passes: passes(), inputs: model.inputs() };
  },

  configure(settings: Settings) {
    model.configure(settings);
  },

  /** No shape means the stored one. The steps are forgotten. */
  resize(subgraph: number, input: number, shape?: string) {
    model.resize(subgraph, input, shape);
  },

  /** The steps are forgotten. */
  addRules(file: Blob) {
    return model.addRules(file);
  },

  inputs() {
    return model.inputs();
  },

  survey() {
    return model.survey();
  },

  /** Searches for a moment. Gives the steps after the first `known`, and once there are no more, what is blocked. */
  findSteps(known: number) {
    const deadline = performance.now() + SLICE_MS;
    let isSettled: boolean;
    do isSettled = model.findSteps(STEPS_BETWEEN_CLOCK_READS);
    while (!isSettled && performance.now() < deadline);
    return { steps: model.stepsFrom(known), blocked: isSettled ? model.blocked() : null };
  },

  scene({ step, subgraph, mode }: View) {
    const scene = at(step).scene(subgraph, mode);
    const arrays = Object.values(scene).filter((value) => ArrayBuffer.isView(value));
    return transfer(scene, [...new Set(arrays.map((array) => array.buffer))]);
  },

  details({ step, subgraph }: View, subject: Subject, isBefore: boolean) {
    return at(step).details(subgraph, subject, isBefore);
  },

  save(step: number) {
    return at(step).save();
  },
};

export type WorkerApi = typeof api;

expose(api);
