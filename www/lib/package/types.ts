// All that the npm package promises. The build ships this file as the package's types.
import type * as Core from '../../wasm/fuselens';

/** A result of the core as JSON has it, with `null` for what is absent. */
type Json<T> = T extends undefined ? null : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

/** A file's content, or where it is: a path or a `file:` URL in Node, and a URL in a page. */
export type Source = Uint8Array | ArrayBuffer | Blob | string | URL;

export type Format = Core.Format;
export type Device = 'cpu' | 'xnnpack' | 'gpu' | 'micro' | 'onert' | 'one';

export interface OpenOptions {
  /** Which of a container's models to take, if not the first. */
  model?: string;
  /** The files that hold the model's weights, by the names that it gives them. Those beside a path are found unasked. */
  sideFiles?: Record<string, Source>;
}

export interface OptimizeOptions {
  /** Pass names, `default`, `none`, or `-name` to leave a pass out. Without it, `['default']`. */
  passes?: readonly string[];
  /** The format to save in, if not the model's own. */
  target?: Format;
  /** The one device to suit. Without it, the model gets worse on none. */
  device?: Device;
}

export type Report = Json<Core.Report>;
export type Fit = Json<Core.Fit>;
export type Step = Json<Omit<Core.Step, 'key' | 'edit'>>;
export type Blocked = Pick<Core.Blocked, 'pass' | 'at' | 'reason' | 'subgraph' | 'is_bug'>;

export interface Optimization {
  steps: Step[];
  blocked: Blocked[];
  operators_before: number;
  operators_after: number;
  /** What the chosen device makes of the result. */
  fit?: Fit;
}

/** `kind` is the name of a flag of `fuselens edit`. Ports, tensors and operators go by their names in the opened file. */
export type Edit =
  | Exclude<Core.Edit, { kind: 'remove-input' | 'port-type' | 'replace' | 'labels' }>
  | { kind: 'remove-input'; port: string; values?: string | null }
  | { kind: 'port-type'; port: string; dtype: Core.PortType; quantization?: [number, number] | null }
  | { kind: 'replace'; tensor: string; file: Source }
  | { kind: 'labels'; port: string; file: Source };

export interface Edited {
  steps: { edit: string; subgraph: number; summary: string; warnings: string[] }[];
}

export type Values =
  | Float32Array
  | Float64Array
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | string[];

/** Values in row-major order. They need a shape only if their number does not tell it. */
export type Input = Values | { values: Values; shape: readonly number[] };

export interface Output extends Json<Core.OutputForm> {
  /** As the tensor stores them. BOOL is a `Uint8Array`, and a complex number is two floats. */
  values: Values;
  /** The real numbers, if the tensor is quantized or is a 16-bit float. */
  reals: Float32Array | null;
}

export interface Run {
  /** For each input, what was done to its values. */
  inputs: Core.InputNotes[];
  outputs: Output[];
}

/**
 * An open model, in a worker of its own. Calls are answered in order, and each is about the model as it would be saved.
 *
 * A wrong call rejects with an error named `Refusal`, and changes nothing.
 */
export interface Model {
  /** The names of the models in the opened container. */
  readonly models: readonly string[];
  /** What is amiss with the opened file, such as a missing side file. */
  readonly warnings: readonly string[];

  /** Every operator and tensor, with inferred shapes, and the model's problems on a device. */
  inspect(options?: { device?: Device }): Promise<Report>;
  /** Applies passes until none applies, and checks each step. It takes the place of an earlier `optimize`. */
  optimize(options?: OptimizeOptions): Promise<Optimization>;
  /** Whether the device takes the model, and what keeps it off. */
  fit(device: Device): Promise<Fit>;
  /** Runs the model on values by input name. An input that is left out gets seeded values. */
  run(inputs?: Record<string, Input>, options?: { signature?: string }): Promise<Run>;
  /** Makes all of the edits, or none. Edits come ahead of the passes, so an earlier `optimize` is repeated. */
  edit(...edits: Edit[]): Promise<Edited>;
  /** Gives the model's file. */
  save(): Promise<{ file: Blob; warnings: string[] }>;
  /** In Node, writes the model's file without holding its weights in memory. */
  save(path: string | URL): Promise<{ warnings: string[] }>;
  /** Frees the model's memory. Calls in progress reject, and so do later ones. */
  close(): void;
}

/** Opens a `.tflite` or `.circle` model, or a container that holds one. */
export declare function open(source: Source, options?: OpenOptions): Promise<Model>;
