// The package's entry point in a page.
import { Core } from '../core';
import { refusal } from '../errors';
import { type Host, openOn } from './model';
import { coreParts } from './parts';
import type * as Package from './types';

async function download(url: string | URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status} for ${response.url}`);
  return response;
}

const page: Host = {
  startCore: () => ({ core: new Core(coreParts(async (url) => (await download(url)).arrayBuffer())) }),
  send: async (file) => (file instanceof Blob ? file : (await download(file)).blob()),
  pathOf() {
    throw refusal('A page cannot write to a path. Call save() without one, which gives a Blob.');
  },
};

export const open: typeof Package.open = (source, options) => openOn(page, source, options);
