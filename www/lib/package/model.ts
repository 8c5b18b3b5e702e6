// The package's `Model`. It orders the calls and converts their arguments, and `worker/library.ts` answers them.
import type { Core, LibraryApi } from '../core';
import { refusal } from '../errors';
import type { SentEdit, SentFile } from '../worker/library';
import { toOutput, toSent } from './arrays';
import { Calls } from './calls';
import type { Device, Edit, Input, Model, OpenOptions, OptimizeOptions, Source } from './types';

/** What differs between Node and a page. */
export interface Host {
  startCore(): { core: Core; setBusy?(isBusy: boolean): void };
  /** Makes a file ready for the worker. */
  send(file: Blob | string | URL): Promise<SentFile>;
  /** The absolute path to save to. */
  pathOf(place: string | URL): string;
}

export async function openOn(host: Host, source: Source, options: OpenOptions = {}): Promise<Model> {
  const sides = Object.entries(options.sideFiles ?? {});
  const [file, ...sideFiles] = await Promise.all(
    [source, ...sides.map(([, own]) => own)].map((own) => send(host, own)),
  );
  const { core, setBusy } = host.startCore();
  const calls = new Calls(core, setBusy);
  try {
    const name = text(options.model);
    const named = new Map(sides.map(([name], at) => [name, sideFiles[at]]));
    const { api, ...facts } = await calls.add(() => core.openForLibrary(file, name, named));
    return { ...facts, ...methods(host, api, calls) };
  } catch (error) {
    calls.end(error);
    throw error;
  }
}

function methods(host: Host, api: LibraryApi, calls: Calls): Omit<Model, 'models' | 'warnings'> {
  return {
    inspect: async ({ device } = {}) => calls.add(() => api.inspect(text(device))),

    async optimize({ passes = ['default'], target, device }: OptimizeOptions = {}) {
      const settings = { passes: [passes].flat().map(String), target, device };
      return calls.add(() => api.optimize(settings));
    },

    async fit(device: Device) {
      if (!device) throw refusal("Name the device to fit, as in fit('gpu').");
      return calls.add(() => api.fit(String(device)));
    },

    async run(inputs: Record<string, Input> = {}, { signature } = {}) {
      if (Symbol.iterator in Object(inputs) || typeof inputs !== 'object')
        throw refusal("Give the inputs by name, as in run({ image: values }). The first may go by '#0'.");
      const sent = Object.entries(inputs).map(([name, input]) => toSent(name, input));
      const [notes, outputs] = await calls.add(() => api.run(text(signature), sent));
      return { inputs: notes, outputs: outputs.map((output) => toOutput(...output)) };
    },

    async edit(...edits: Edit[]) {
      const sent = Promise.all(edits.flat().map((edit) => toSentEdit(host, edit)));
      // A failure is reported in the call's turn.
      sent.catch(() => {});
      return calls.add(async () => api.edit(await sent));
    },

    save: (async (place?: string | URL) => {
      const path = place === undefined ? undefined : host.pathOf(place);
      const { parts, warnings } = await calls.add(() => api.save(path));
      return path ? { warnings } : { file: new Blob(parts), warnings };
    }) as Model['save'],

    close: () => calls.end(new Error('The model is closed.')),
  };
}

/** The core takes a string or nothing, and would crash on anything else. */
function text(value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : String(value);
}

/** Bytes are copied at once, so the caller may go on using them. */
async function send(host: Host, source: Source): Promise<SentFile> {
  if (source instanceof ArrayBuffer) return new Uint8Array(source.slice(0));
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  if (typeof source !== 'string' && !(source instanceof URL) && !(source instanceof Blob))
    throw refusal('A file must be given as a Uint8Array, an ArrayBuffer, a Blob, a path or a URL.');
  return host.send(source).catch((error: Error) => {
    throw refusal(`${source instanceof Blob ? 'The Blob' : source} cannot be read: ${error.message}`);
  });
}

async function toSentEdit(host: Host, edit: Edit): Promise<SentEdit> {
  if (edit?.kind !== 'labels' && edit?.kind !== 'replace')
    return { edit: structuredClone(edit) as SentEdit['edit'] };
  const { file } = edit;
  const place =
    file instanceof URL ? decodeURIComponent(file.pathname) : file instanceof File ? file.name : file;
  const name = typeof place === 'string' ? place : edit.kind === 'labels' ? 'labels.txt' : 'values.npy';
  return { edit: { ...edit, file: { name } }, file: await send(host, file) };
}
