// The worker's entry point in a browser.
import { expose } from 'comlink';
import { workerApi } from './api';
import { collect } from './collect';

expose(
  workerApi({
    open: (file) => (file instanceof Blob ? file : new Blob([file])),
    deliver: (download) => collect(download).then(({ file, warnings }) => ({ parts: [file], warnings })),
  }),
);
