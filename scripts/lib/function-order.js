// Gzip finds a repeat only within 32 KB, so a module compresses better with similar functions side by side.

const HEADER_SIZE = 8;
/** Section ids, and that of a part of the name section. */
const [CUSTOM, CODE, FUNCTION_NAMES] = [0, 10, 1];
/** Runs of this many bytes are compared. */
const RUN = 6;
/** A run that more functions share is near at hand anyway. */
const MOST_SHARERS = 100;
/** How many bytes back a repeat counts. */
const WINDOW = 20_000;

/**
 * The module with new names for its functions, by which `wasm-opt --reorder-functions-by-name` groups the similar.
 * @param {Buffer<ArrayBuffer>} wasm
 */
export function nameBySimilarity(wasm) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const firstIndex = imports.filter(({ kind }) => kind === 'function').length;
  const kept = sections(wasm).filter(
    ({ id, body }) => id !== CUSTOM || String(new Reader(body).block()) !== 'name',
  );
  const bodies = kept.filter(({ id }) => id === CODE).flatMap(({ body }) => new Reader(body).blocks());
  const names = new Array(bodies.length);
  for (const [rank, index] of orderBySimilarity(bodies).entries())
    names[index] = [...leb(firstIndex + index), ...text(String(rank).padStart(7, '0'))];
  const body = Buffer.from([
    ...text('name'),
    FUNCTION_NAMES,
    ...sized([...leb(names.length), ...names.flat()]),
  ]);
  const parts = [...kept, { id: CUSTOM, body }].flatMap(({ id, body }) => [
    Buffer.from([id, ...leb(body.length)]),
    body,
  ]);
  return Buffer.concat([wasm.subarray(0, HEADER_SIZE), ...parts]);
}

/**
 * Each next function is the one with the largest share of its runs in the window before it.
 * @param {Buffer[]} bodies
 */
function orderBySimilarity(bodies) {
  /** @type {Map<number, { sharers: number[], inWindow: number }>} */
  const known = new Map();
  const runs = bodies.map((body, index) => {
    const keys = Array.from({ length: body.length - RUN + 1 }, (_, at) => body.readUIntLE(at, RUN));
    return [...new Set(keys)].map((key) => {
      const run = known.get(key) ?? { sharers: [], inWindow: 0 };
      known.set(key, run);
      run.sharers.push(index);
      return run;
    });
  });

  const repeats = new Int32Array(bodies.length);
  let windowSize = 0;
  const slide = (/** @type {number} */ index, /** @type {1 | -1} */ change) => {
    windowSize += change * bodies[index].length;
    for (const run of runs[index]) {
      const wasThere = run.inWindow > 0;
      run.inWindow += change;
      if (wasThere === run.inWindow > 0 || run.sharers.length > MOST_SHARERS) continue;
      for (const sharer of run.sharers) repeats[sharer] += change;
    }
  };
  // The 20 keeps a tiny function, which gains little, from displacing a large one.
  const share = (/** @type {number} */ index) => repeats[index] / (runs[index].length + 20);

  const left = [...bodies.keys()];
  const order = [];
  for (let oldest = 0; left.length > 0; ) {
    const next = left.reduce((best, index) => (share(index) > share(best) ? index : best));
    left.splice(left.indexOf(next), 1);
    order.push(next);
    slide(next, 1);
    while (windowSize > WINDOW && oldest < order.length - 1) slide(order[oldest++], -1);
  }
  return order;
}

/** @param {Buffer} wasm */
function sections(wasm) {
  const reader = new Reader(wasm.subarray(HEADER_SIZE));
  const all = [];
  while (reader.rest.length > 0) all.push({ id: reader.number(), body: reader.block() });
  return all;
}

class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.rest = bytes;
  }

  /** @param {number} size */
  take(size) {
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  /** @returns {number} */
  number() {
    const byte = this.take(1).readUInt8();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  block() {
    return this.take(this.number());
  }

  blocks() {
    return Array.from({ length: this.number() }, () => this.block());
  }
}

/** @type {(value: number) => number[]} */
const leb = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb(value >> 7)]);
const sized = (/** @type {number[]} */ bytes) => [...leb(bytes.length), ...bytes];
const text = (/** @type {string} */ string) => sized([...Buffer.from(string)]);
