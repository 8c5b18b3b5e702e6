import type { Session } from '../state/session';
import { grouped } from '../ui/text';
import type { Match } from '../wasm/fuselens';
import type { Hit } from './hits';

/** What the search panel looks through: an open model, or the two of a comparison. */
export interface Searchable {
  /** Changes whenever the results may. */
  edition(): number;
  /** Three numbers for each hit: its graph, its node or -1, and its tensor or -1. */
  find(query: string, abandon: AbortSignal): Promise<Int32Array>;
  describe(hits: Int32Array, abandon?: AbortSignal): Promise<Match[]>;
  reveal(hit: Hit): void;
  /** What tells a graph from the others, such as `subgraph 2`. */
  whereIs(graph: number): string[];
  /** Follows the number of results. */
  asOf(): string;
}

/** A model's graphs are its subgraphs, as of the step on screen. */
export function searchableModel(session: Session, onReveal: () => void): Searchable {
  return {
    edition: () => session.stage.edition.value,
    find: (query, abandon) => session.questions.ask('find', [query], abandon),
    describe: (hits, abandon) => session.questions.ask('describeHits', [hits], abandon),
    reveal({ graph, kind, id }) {
      session.reveal(graph, kind, id);
      onReveal();
    },
    whereIs: (graph) => (session.overview.subgraphs.length > 1 ? [`subgraph ${graph}`] : []),
    asOf() {
      const step = session.stage.frame.value?.step;
      return step ? ` after step ${grouped(step)}` : '';
    },
  };
}
