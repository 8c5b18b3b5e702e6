import firstUrl from '../../wasm/first.wasm?url';
import restUrl from '../../wasm/rest.wasm?url';
import type { CoreParts } from '../core';

let compiled: Promise<WebAssembly.Module[]> | undefined;

/** The core's two files, compiled once for all models. After a failure, the next model tries again. */
export function coreParts(read: (url: string) => Promise<BufferSource>): CoreParts {
  compiled ??= Promise.all([firstUrl, restUrl].map(async (url) => WebAssembly.compile(await read(url))));
  const both = compiled;
  both.catch(() => {
    compiled = undefined;
  });
  return { first: both.then(([first]) => first), rest: () => both.then(([, rest]) => rest) };
}
