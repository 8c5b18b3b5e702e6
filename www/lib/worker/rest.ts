// The core comes in two parts: what draws a model, and the rest. `scripts/bindgen/split.rs` says how they are joined.
import restUrl from '../../wasm/rest.wasm?url';

let first: WebAssembly.Exports | undefined;
let isJoined = false;

/** Lets the running first part get the rest. */
export function expectRest(exports: object): void {
  first = exports as WebAssembly.Exports;
  Object.assign(globalThis, { loadRestOfCore });
}

export function joinRest(rest: WebAssembly.Module): void {
  if (isJoined || !first) return;
  new WebAssembly.Instance(rest, { first });
  isJoined = true;
}

/** For a call that needs the rest before the page has passed it on. Wasm cannot await, so the request blocks. */
function loadRestOfCore(): void {
  const request = Object.assign(new XMLHttpRequest(), { responseType: 'arraybuffer' });
  request.open('GET', restUrl, false);
  request.send();
  if (request.status !== 200)
    throw new Error(`the download of ${restUrl} failed: the server answered ${request.status}`);
  joinRest(new WebAssembly.Module(request.response));
}
