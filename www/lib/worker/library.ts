// What the worker does with a model of the npm package. Each method does a command's whole job in one call.
import { transfer } from 'comlink';
import { type Download, type Edit, type GivenValues, OpenModel, type Settings } from '../../wasm/fuselens';
import { refusal } from '../errors';
import type { Edited, Fit, Optimization, Report } from '../package/types';
import { type EditRequest, editMethods } from './edits';

/** A file on its way to the worker. Only Node sends a path, and only a page sends a `Blob`. */
export type SentFile = Blob | Uint8Array<ArrayBuffer> | string;

export interface SentEdit {
  edit: Edit;
  file?: SentFile;
}

export interface SentValues {
  given: GivenValues;
  bytes: Uint8Array;
}

/** Where a model is to be written. */
export interface Destination {
  path: string;
  format: string;
  /** The opened file, and whether it holds more than the model. */
  model: SentFile;
  isContainer: boolean;
}

/** How the worker reads and writes files, which differs between Node and a page. */
export interface Files {
  open(file: SentFile): Blob;
  /** The side file beside a model, or why it is unusable. */
  beside?(model: SentFile, name: string): Blob | string | undefined;
  /** Writes a file, or without a destination gives its parts. */
  deliver(download: Download, to?: Destination): Promise<{ parts: BlobPart[]; warnings: string[] }>;
}

export type LibraryMethods = ReturnType<typeof openForLibrary>['methods'];

export function openForLibrary(
  files: Files,
  file: SentFile,
  name: string | undefined,
  sideFiles: Map<string, SentFile>,
) {
  const given = new Map([...sideFiles].map(([name, sent]) => [name, files.open(sent)]));
  const model = new OpenModel(
    files.open(file),
    name,
    (name: string) => given.get(name) ?? files.beside?.(file, name),
  );
  const origin = model.origin();
  const warnings = [origin.caveat ?? [], model.shortfalls().map(({ message }) => message)].flat();
  let edits: EditRequest[] = [];
  let optimized: Settings | undefined;

  const methods = {
    inspect: (device?: string) => model.inspect(device) as Report,

    fit: (device: string) => model.fitLatest(device) as Fit,

    optimize(settings: Settings): Optimization {
      const { steps, blocked, ...counts } = model.optimize(settings);
      optimized = settings;
      const editSteps = steps.filter(({ edit }) => edit !== null);
      return {
        steps: steps.slice(editSteps.length).map(({ key, edit, ...step }) => step),
        blocked: blocked.map(({ pass, at, reason, subgraph, is_bug }) => ({
          pass,
          at,
          reason,
          subgraph,
          is_bug,
        })),
        ...counts,
        operators_before: editSteps.at(-1)?.operators ?? counts.operators_before,
      } as Optimization;
    },

    edit(added: SentEdit[]): Edited {
      const known = edits.length;
      const all = [
        ...edits,
        ...added.map(({ edit, file }) => ({ edit, file: file === undefined ? file : files.open(file) })),
      ];
      const refused = editMethods(model).setEdits(all);
      if (refused) throw refusal(`${all[refused.edit].edit.kind}: ${refused.cause}`);
      edits = all;
      const steps = model.stepsFrom(0).filter(({ edit = -1 }) => edit >= known);
      if (optimized) model.optimize(optimized);
      return {
        steps: steps.map(({ pass, subgraph, summary, harms }) => ({
          edit: pass,
          subgraph,
          summary,
          warnings: harms,
        })),
      };
    },

    run(signature: string | undefined, inputs: SentValues[]) {
      const result = model.runLatest(
        signature,
        inputs.map(({ given }) => given),
        inputs.map(({ bytes }) => bytes),
      );
      const arrays = result[1].flat().filter((part) => ArrayBuffer.isView(part));
      return transfer(
        result,
        arrays.map(({ buffer }) => buffer),
      );
    },

    save(path?: string) {
      const format = optimized?.target ?? model.summary().format;
      const to = path ? { path, format, model: file, isContainer: origin.name !== '' } : undefined;
      return files.deliver(model.saveLatest(), to);
    },
  };
  return { methods, models: origin.models.filter(Boolean), warnings };
}
