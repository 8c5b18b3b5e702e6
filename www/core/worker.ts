// The Rust core, off the page's thread. A worker serves one model, and ending it frees everything.
import { expose, transfer } from 'comlink';
import { comparing } from '../diff/worker';
import { defaultPasses } from '../state/passChoice';
import type {
  Cut,
  Folding,
  Format,
  Scene,
  SceneMode,
  Settings,
  Step,
  Subject,
  SvgOptions,
} from '../wasm/fuselens';
import init, { Download, example, modelsIn, OpenModel, passes, svg } from '../wasm/fuselens';
import { type Collected, collect, removeOldSpools } from './collect';
import { linkSideFiles, withCause } from './sideFiles';
import { interruptSlice, runSlice } from './slice';

/** What to draw: one subgraph, as of a step. */
export interface View {
  step: number;
  /** The earlier step that it is compared with. */
  since: number;
  subgraph: number;
  mode: SceneMode;
}

/** A method of the open model. */
export type Question = keyof OpenModel & string;
export type Arguments<Name extends Question> = Parameters<OpenModel[Name]>;
export type Answer<Name extends Question> =
  ReturnType<OpenModel[Name]> extends Download ? Collected : ReturnType<OpenModel[Name]>;

const STEPS_IN_A_TURN = 2;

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
    // Most pages have none, and some have no storage.
    removeOldSpools().catch(() => {});
  },

  /** Takes the place of the model that was open, with the default passes. No target means its own format. */
  open(file: Blob, target?: Format, name?: string, sideFiles: readonly File[] = []) {
    const opened = name === undefined ? new OpenModel(file) : OpenModel.within(file, name);
    model?.free();
    model = opened;
    const linked = linkSideFiles(model, sideFiles);
    linked.unused = sideFiles.filter(({ name }) => linked.unused.includes(name)).map(withCause);
    const [overview, catalog] = [model.overview(), passes()];
    const settings = { passes: defaultPasses(catalog), target: target ?? overview.format, skipped: [] };
    model.configure(settings);
    return { overview, passes: catalog, inputs: model.inputs(), settings, origin: model.origin(), linked };
  },

  modelsIn,

  /** If any is taken, the steps are forgotten. */
  addSideFiles(files: readonly File[]) {
    return linkSideFiles(model, files);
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

  findings({ step, since }: View) {
    return at(step, since).findings();
  },

  /** Searches for a slice. Gives the steps after the first `known`, and once there are no more, what is blocked. */
  async findSteps(known: number, wanted: number) {
    let [found, isSettled] = [known, false];
    await runSlice(() => {
      isSettled = model.findSteps(STEPS_IN_A_TURN);
      found += STEPS_IN_A_TURN;
      return !isSettled && found < wanted;
    });
    return { steps: model.stepsFrom(known), misses: isSettled ? model.nearMisses() : null };
  },

  /** Checks steps in turn for a slice, and gives their verdicts. After a refusal, the steps are forgotten. */
  async checkSteps(most: number) {
    const verdicts: Pick<Step, 'check' | 'check_note'>[] = [];
    await runSlice(() => {
      const step = model.checkNext();
      if (!step) throw new Error('a step was lost before its check');
      return verdicts.push({ check: step.check, check_note: step.check_note }) < most;
    });
    return verdicts;
  },

  /** Makes `findSteps` or `checkSteps` answer now, with what it has. */
  interrupt: interruptSlice,

  /** Like `checkSteps`, out of turn. */
  checkStep(step: number) {
    return model.checkStep(step);
  },

  scene({ step, since, subgraph, mode }: View, folding: Folding | null) {
    return handOver(at(step, since).scene(subgraph, mode, folding));
  },

  comparing,

  svg(scene: Scene, options: SvgOptions) {
    return new Blob([svg(scene, options)], { type: 'image/svg+xml' });
  },

  example(pass: string) {
    return handOver(example(pass));
  },

  details({ step, since, subgraph }: View, subject: Subject, isBefore: boolean) {
    return at(step, since).details(subgraph, subject, isBefore);
  },

  /** Calls a method that changes nothing, as of a step. */
  ask(step: number, since: number, name: Question, args: unknown[]): unknown {
    const answer: unknown = Reflect.apply(model[name], at(step, since), args);
    return answer instanceof Download ? collect(answer) : answer;
  },

  savePart(step: number, cut: Cut) {
    return collect(at(step).savePart(cut));
  },

  /** With a name for its array, as C source. */
  save(step: number, array?: string) {
    return collect(array === undefined ? at(step).save() : at(step).saveAsC(array));
  },
};

export type WorkerApi = typeof api;

expose(api);
