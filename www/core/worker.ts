// The Rust core, off the page's thread. A worker serves one model, and ending it frees everything.
import { expose, transfer } from 'comlink';
import type { Scene, SceneMode, Settings, Step, Subject } from '../wasm/fuselens';
import init, { example, OpenModel, passes } from '../wasm/fuselens';

/** What to draw: one subgraph, as of a step. */
export interface View {
  step: number;
  /** The earlier step that it is compared with. */
  since: number;
  subgraph: number;
  mode: SceneMode;
}

/** How long a request may have to wait behind the search for steps, or the start of a check. */
const SLICE_MS = 30;
const STEPS_BETWEEN_CLOCK_READS = 4;

let model: OpenModel;

function at(step: number, since = step): OpenModel {
  model.seek(since, step);
  return model;
}

function handOver(scene: Scene): Scene {
  const arrays = Object.values(scene).filter((value) => ArrayBuffer.isView(value));
  return transfer(scene, [...new Set(arrays.map((array) => array.buffer))]);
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

  /** The steps are forgotten. */
  fixSizes() {
    model.fixSizes();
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
    return { steps: model.stepsFrom(known), misses: isSettled ? model.nearMisses() : null };
  },

  /** Checks steps in turn for a moment, and gives them. After a refusal, the steps are forgotten. */
  checkSteps(most: number) {
    const deadline = performance.now() + SLICE_MS;
    const checked: Step[] = [];
    do {
      const step = model.checkNext();
      if (!step) throw new Error('a step was lost before its check');
      checked.push(step);
    } while (checked.length < most && performance.now() < deadline);
    return checked;
  },

  /** Like `checkSteps`, out of turn. */
  checkStep(step: number) {
    return model.checkStep(step);
  },

  scene({ step, since, subgraph, mode }: View) {
    return handOver(at(step, since).scene(subgraph, mode));
  },

  example(pass: string) {
    return handOver(example(pass));
  },

  details({ step, since, subgraph }: View, subject: Subject, isBefore: boolean) {
    return at(step, since).details(subgraph, subject, isBefore);
  },

  save(step: number) {
    return at(step).save();
  },
};

export type WorkerApi = typeof api;

expose(api);
