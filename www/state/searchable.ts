import type { Hit } from '../features/search/hits';
import type { Match } from '../lib';
import { formatNumber } from '../ui/text';
import type { Session } from './session';

/** What the search panel looks through: an open model, or the two of a comparison. */
export interface Searchable {
  /** Changes whenever the results may. */
  revision(): number;
  /** Three numbers for each hit: its graph, its node or -1, and its tensor or -1. */
  find(query: string, abortSignal: AbortSignal): Promise<Int32Array>;
  describe(hits: Int32Array, abortSignal?: AbortSignal): Promise<Match[]>;
  reveal(hit: Hit): void;
  /** What tells a graph from the others, such as `subgraph 2`. */
  whereIs(graph: number): string[];
  /** Follows the number of results. */
  asOf(): string;
}

/** A model's graphs are its subgraphs, as of the step on screen. */
export function searchableModel(session: Session, onReveal: () => void): Searchable {
  return {
    revision: () => session.display.revision.value,
    find: (query, abortSignal) => session.queries.ask('find', [query], abortSignal),
    describe: (hits, abortSignal) => session.queries.ask('describeHits', [hits], abortSignal),
    reveal({ graph, kind, id }) {
      session.reveal(graph, kind, id);
      onReveal();
    },
    whereIs: (graph) => (session.overview.subgraphs.length > 1 ? [`subgraph ${graph}`] : []),
    asOf() {
      const step = session.display.frame.value?.step;
      return step ? ` after step ${formatNumber(step)}` : '';
    },
  };
}
