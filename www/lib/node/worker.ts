// The worker's entry point in Node.
import { parentPort } from 'node:worker_threads';
import { type Endpoint, expose } from 'comlink';
import { workerApi } from '../worker/api';
import { FileReaderSync, SyncBlob } from './blob';
import { files } from './files';

// A worker has globals of its own, so the caller's are not touched.
for (const [name, value] of Object.entries({ Blob: SyncBlob, FileReaderSync }))
  Object.defineProperty(globalThis, name, { value });

expose(workerApi(files), parentPort as unknown as Endpoint);
