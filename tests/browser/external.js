/** A FlatBuffer, written front to back. A table is an array of slots, each of which is left out, a 32-bit number
 * (64-bit fields get a zero upper half), a string, `{ ints }` or `{ tables }`. */
function flatbuffer(root) {
  const bytes = Buffer.alloc(2048);
  let end = 8;
  const reserve = (size) => {
    const start = Math.ceil(end / 8) * 8;
    end = start + size;
    return start;
  };
  function put(at, value) {
    if (typeof value === 'number') return bytes.writeUInt32LE(value, at);
    const start = Array.isArray(value) ? table(value) : vector(value.ints ?? value.tables ?? value);
    bytes.writeUInt32LE(start - at, at);
  }
  function vector(items) {
    const start = reserve(5 + 4 * items.length);
    bytes.writeUInt32LE(items.length, start);
    if (typeof items === 'string') bytes.write(items, start + 4);
    else for (const [index, item] of items.entries()) put(start + 4 + 4 * index, item);
    return start;
  }
  function table(slots) {
    const [fields, start] = [reserve(4 + 2 * slots.length), reserve(8 + 8 * slots.length)];
    bytes.writeUInt16LE(4 + 2 * slots.length, fields);
    bytes.writeUInt16LE(8 + 8 * slots.length, fields + 2);
    bytes.writeInt32LE(start - fields, start);
    for (const [slot, value] of slots.entries()) {
      if (value === undefined) continue;
      bytes.writeUInt16LE(8 + 8 * slot, fields + 4 + 2 * slot);
      put(start + 8 + 8 * slot, value);
    }
    return start;
  }
  put(0, root);
  bytes.write('TFL3', 4);
  return bytes.subarray(0, end);
}

/** `sqrt(x) * one`, where the two floats of `one` start the side file `file`. The notation cannot say that. */
export function externalFactor(file) {
  const [SQRT, MUL, ID] = [75, 18, 2 ** 31];
  const [ints, tables] = [(...ints) => ({ ints }), (...tables) => ({ tables })];
  const tensor = (name, more) => Object.assign([ints(2), 0, 0, name], more);
  const graph = [
    tables(tensor('x'), tensor('one', { 10: ID }), tensor('root'), tensor('y')),
    ints(0),
    ints(3),
    tables([0, ints(0), ints(2)], [1, ints(2, 1), ints(3)]),
  ];
  const external = { 8: tables([file]), 9: tables([ID, 0, 0, 8]) };
  const model = Object.assign([3, tables([SQRT], [MUL]), tables(graph), '', tables([])], external);
  return { name: 'model.tflite', buffer: flatbuffer(model) };
}
