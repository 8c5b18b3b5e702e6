// What the worker does with one model.
import { transfer } from 'comlink';
import {
  type Cut,
  Download,
  devices,
  type Folding,
  type Format,
  OpenModel,
  passes,
  type Scene,
  type SceneMode,
  type Settings,
  type Step,
  type StepSpan,
  type Subject,
} from '../../wasm/fuselens';
import { isRefusal } from '../errors';
import { DEFAULT_PASSES } from '../passes';
import { collect, type DownloadedFile } from './collect';
import { editMethods } from './edits';
import { layerMethods } from './layers';
import { runMethods } from './run';
import { linkSideFiles } from './sideFiles';
import { TimeSlicer } from './timeSlice';

export interface OpenOptions {
  /** The format to save in, if not the model's own. */
  target?: Format;
  /** The one device that the steps must suit. It must read the target. */
  device?: string;
  /** Which of a container's models to open, if not the first. */
  name?: string;
  /** Files that came with the model. Those that it names supply its weights. */
  sideFiles?: readonly File[];
}

/** What to draw: one subgraph, as of a step. */
export interface View extends StepSpan {
  subgraph: number;
  mode: SceneMode;
}

/** A method of the open model. */
export type QueryName = keyof OpenModel & string;
/** Its arguments, without the `StepSpan` that `ask` adds. */
export type QueryArguments<Name extends QueryName> =
  Parameters<OpenModel[Name]> extends [...infer Own, StepSpan] ? Own : Parameters<OpenModel[Name]>;
export type QueryResult<Name extends QueryName> =
  ReturnType<OpenModel[Name]> extends Download ? DownloadedFile : ReturnType<OpenModel[Name]>;

export type OpenResult = ReturnType<typeof openModel>['result'];
export type ModelMethods = ReturnType<typeof modelMethods>;

const STEPS_IN_A_TURN = 2;

export function openModel(file: Blob, { target, device, name, sideFiles = [] }: OpenOptions) {
  const model = new OpenModel(file, name);
  const linked = linkSideFiles(model, sideFiles);
  linked.unused = sideFiles.filter(({ name }) => linked.unused.includes(name)).map(describeUnused);
  const summary = model.summary();
  const settings = { passes: DEFAULT_PASSES, target: target ?? summary.format, device, skipped: [] };
  model.configure(settings);
  const [inputs, origin] = [model.inputs(), model.origin()];
  return {
    model,
    result: { summary, passes: passes(), devices: devices(), inputs, settings, origin, linked },
  };
}

/** The name of a file that the model did not ask for, and why that file is no model either. */
function describeUnused(file: File): string {
  try {
    new OpenModel(file).free();
    return file.name;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `${file.name}. ${error.message}`;
  }
}

function passesCheck(model: OpenModel, step: number): boolean {
  try {
    model.checkStep(step);
    return true;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return false;
  }
}

/** Marks a scene's arrays to be moved out of the worker, and not copied. */
export function transferScene(scene: Scene): Scene {
  const arrays = Object.values(scene).filter((value) => ArrayBuffer.isView(value));
  return transfer(scene, [...new Set(arrays.map((array) => array.buffer))]);
}

export function modelMethods(model: OpenModel) {
  const slicer = new TimeSlicer();

  return {
    ...runMethods(model, slicer),
    ...editMethods(model),
    ...layerMethods((subgraph: number, span: StepSpan) => model.layers(subgraph, span)),

    /** Frees the model's memory. No other method may follow. */
    close() {
      model.free();
    },

    /** If the model takes any of the files, its steps must be found again. */
    addSideFiles(files: readonly File[]) {
      return linkSideFiles(model, files);
    },

    configure(settings: Settings) {
      model.configure(settings);
    },

    /** Sets the shape of an input, or resets it if none is given. The steps must then be found again. */
    resize(subgraph: number, input: number, shape?: string) {
      model.resize(subgraph, input, shape);
    },

    /** Adds shape rules for custom operators. The steps must then be found again. */
    addRules(file: Blob) {
      return model.addRules(file);
    },

    inputs() {
      return model.inputs();
    },

    /** An edit may change the inputs, so those of an earlier step can differ. */
    inputsAt(step: number) {
      return model.inputsAt({ step, since: step });
    },

    structure() {
      return model.structure();
    },

    problems(span: StepSpan) {
      return model.problems(span);
    },

    /** Searches for one time slice. Gives the steps after the first `known`, and at the end what is blocked. */
    async findSteps(known: number, wanted: number) {
      let [found, isSettled] = [known, false];
      await slicer.run(() => {
        isSettled = model.findSteps(STEPS_IN_A_TURN);
        found += STEPS_IN_A_TURN;
        return !isSettled && found < wanted;
      });
      return { steps: model.stepsFrom(known), blocked: isSettled ? model.blocked() : null };
    },

    /** Checks the next steps for one time slice. If one fails, this refuses, and the steps must be found again. */
    async checkSteps(most: number) {
      const verdicts: Pick<Step, 'check' | 'check_note'>[] = [];
      await slicer.run(() => {
        const step = model.checkNext();
        if (!step) throw new Error('a step was lost before its check');
        return verdicts.push({ check: step.check, check_note: step.check_note }) < most;
      });
      return verdicts;
    },

    /** Finds the steps with these keys, which another worker has found for the same model and settings. */
    retrace(keys: readonly string[]) {
      for (let at = 0; at < keys.length; ) {
        const found = model.stepsFrom(at);
        const agreeing = found.findIndex(({ key }, offset) => key !== keys[at + offset]);
        at += agreeing < 0 ? found.length : agreeing;
        if (agreeing >= 0 && at < keys.length) {
          // The other worker dropped this step when it failed its check, and the same check drops it here.
          if (passesCheck(model, at + 1)) throw new Error('two workers found different steps');
          at = 0;
        } else if (at < keys.length && model.findSteps(keys.length - at) && model.stepsFrom(at).length === 0)
          throw new Error('a step was lost');
      }
    },

    /** Makes `findSteps` or `checkSteps` answer now, with what it has. */
    interrupt: () => slicer.interrupt(),

    /** Checks one step, ahead of those before it. */
    checkStep(step: number) {
      return model.checkStep(step);
    },

    scene(view: View, folding: Folding | null) {
      return transferScene(model.scene(view.subgraph, view.mode, folding, view));
    },

    details(view: View, subject: Subject, isBefore: boolean) {
      return model.details(view.subgraph, subject, isBefore, view);
    },

    /** Calls a method that changes nothing. One that does not depend on the step ignores the span. */
    ask(span: StepSpan, name: QueryName, args: unknown[]): unknown {
      const answer: unknown = Reflect.apply(model[name], model, [...args, span]);
      return answer instanceof Download ? collect(answer) : answer;
    },

    savePart(step: number, cut: Cut) {
      return collect(model.savePart(step, cut));
    },

    /** Writes the opened file, with the model as of a step in its place. */
    saveBundle(step: number) {
      return collect(model.saveBundle(step));
    },

    /** Writes the model as of a step. Given a name for its array, writes it as C source. */
    save(step: number, array?: string) {
      return collect(model.save(step, array));
    },
  };
}
