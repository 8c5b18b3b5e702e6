// The package's entry point in Node.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { Core, type CoreWorker } from '../core';
import { refusal } from '../errors';
import { type Host, openOn } from '../package/model';
import { coreParts } from '../package/parts';
import type * as Package from '../package/types';

function pathOf(place: string | URL): string {
  if (/^https?:\/\//.test(String(place)))
    throw refusal('In Node, a file goes by its path. Fetch a URL yourself.');
  return place instanceof URL ? fileURLToPath(place) : resolve(place);
}

const node: Host = {
  startCore() {
    // A worker would inherit the flags of the process, and refuses some, such as `--input-type`.
    const thread = new Worker(new URL('./worker.ts', import.meta.url), { execArgv: [] });
    const worker: CoreWorker = {
      onerror: null,
      postMessage: (message) => thread.postMessage(message),
      addEventListener: (_, listener) =>
        thread.on('message', (data) => (listener as (event: object) => void)({ data })),
      removeEventListener() {},
      terminate: () => void thread.terminate(),
    };
    const fail = (message: string): void => void worker.onerror?.({ message } as ErrorEvent);
    thread.on('error', ({ message }) => fail(message)).on('exit', () => fail('it ended'));
    return {
      core: new Core(
        coreParts(async (url) => (await readFile(new URL(url))) as BufferSource),
        worker,
      ),
      // An idle model does not keep the process alive.
      setBusy: (isBusy) => (isBusy ? thread.ref() : thread.unref()),
    };
  },
  // Node has no way to read a `Blob` synchronously, as the core must.
  send: async (file) => (file instanceof Blob ? new Uint8Array(await file.arrayBuffer()) : pathOf(file)),
  pathOf,
};

export const open: typeof Package.open = (source, options) => openOn(node, source, options);
