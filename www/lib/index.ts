// The Rust core in a worker, behind promises. The page imports nothing else from this folder. The npm package
// exports less: see `package/types.ts`.

export { default as firstWasmUrl } from '../wasm/first.wasm?url';
export type * from '../wasm/fuselens';
export { default as restWasmUrl } from '../wasm/rest.wasm?url';
export { type ComparisonApi, Core, type ModelApi, type OpenedModel } from './core';
export { isRefusal } from './errors';
export * from './fileKinds';
export * from './passes';
export { MAX_IN_MEMORY } from './worker/collect';
export type { EditRequest } from './worker/edits';
export type { FeedFile } from './worker/feeds';
export type { LayersApi } from './worker/layers';
export type { QueryArguments, QueryName, QueryResult, View } from './worker/model';
export type { LinkedFiles } from './worker/sideFiles';
