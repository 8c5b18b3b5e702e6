import type { Match } from '../lib';

export interface Hit {
  /** The graph that holds the hit, as the `Searchable` numbers them. */
  graph: number;
  kind: 'node' | 'tensor';
  id: number;
}

export const NUMBERS_IN_A_HIT = 3;

/** What the search panel looks through: an open model, or the two of a comparison. */
export interface Searchable {
  /** A number that changes whenever the results may have changed. */
  revision(): number;
  /** Three numbers for each hit: its graph, its node or -1, and its tensor or -1. */
  find(query: string, abortSignal: AbortSignal): Promise<Int32Array>;
  describe(hits: Int32Array, abortSignal?: AbortSignal): Promise<Match[]>;
  reveal(hit: Hit): void;
  /** What tells a graph from the others, such as `subgraph 2`. */
  whereIs(graph: number): string[];
  /** Text to follow the number of results, such as ` after step 3`. */
  asOf(): string;
}
