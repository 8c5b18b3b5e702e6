// Typed arrays, to and from the bytes that the core takes and gives.
import type { OutputForm } from '../../wasm/fuselens';
import { refusal } from '../errors';
import type { SentValues } from '../worker/library';
import type { Input, Output } from './types';

/** Each array, NumPy's letter for its type, and the types of tensor that it holds. Any other is given as bytes. */
const ARRAYS = [
  [Float32Array, 'f', ['FLOAT32', 'COMPLEX64']],
  [Float64Array, 'f', ['FLOAT64', 'COMPLEX128']],
  [Int8Array, 'i', ['INT8', 'INT4', 'INT2']],
  [Int16Array, 'i', ['INT16']],
  [Int32Array, 'i', ['INT32']],
  [BigInt64Array, 'i', ['INT64']],
  [Uint8Array, 'u', []],
  [Uint8ClampedArray, 'u', []],
  [Uint16Array, 'u', ['UINT16', 'FLOAT16', 'BFLOAT16']],
  [Uint32Array, 'u', ['UINT32']],
  [BigUint64Array, 'u', ['UINT64']],
] as const;

/** The values are copied at once, so the caller may fill the same array for the next run. */
export function toSent(name: string, input: Input): SentValues {
  const isShaped = !ArrayBuffer.isView(input) && !Array.isArray(input);
  const values = isShaped ? input?.values : input;
  const shape = isShaped && Array.isArray(input?.shape) ? [...input.shape] : undefined;
  if (Array.isArray(values) && values.every((value) => typeof value === 'string')) {
    const encoded = values.map((value) => new TextEncoder().encode(value));
    const width = encoded.reduce((longest, { length }) => Math.max(longest, length), 1);
    const bytes = new Uint8Array(width * encoded.length);
    for (const [at, own] of encoded.entries()) bytes.set(own, at * width);
    return { given: { name, letter: 'S', width, shape }, bytes };
  }
  // Unlike `instanceof`, the tag also knows an array of another frame, or of a test runner's context.
  const known =
    ArrayBuffer.isView(values) && ARRAYS.find(([type]) => type.name === values[Symbol.toStringTag]);
  if (!known) throw refusal(`${name}: Give a typed array, such as a Float32Array, or an array of strings.`);
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength).slice();
  return { given: { name, letter: known[1], width: values.BYTES_PER_ELEMENT, shape }, bytes };
}

export function toOutput(
  form: OutputForm,
  stored: Uint8Array<ArrayBuffer> | string[],
  reals: Float32Array | null,
): Output {
  const [type] = ARRAYS.find(([, , dtypes]) => dtypes.some((dtype) => dtype === form.dtype)) ?? [Uint8Array];
  const values = Array.isArray(stored) ? stored : new (type as Uint8ArrayConstructor)(stored.buffer);
  return { ...form, values, reals } as Output;
}
