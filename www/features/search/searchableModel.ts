import { isDetailsOpen, isWide } from '../../state/panels';
import type { Searchable } from '../../state/searchable';
import type { Session } from '../../state/session';
import { formatNumber } from '../../ui/text';

/** Searches one model, as of the step on screen. A graph's number is its subgraph's index. */
export function searchableModel(session: Session): Searchable {
  return {
    revision: () => session.display.revision.value,
    find: (query, abortSignal) => session.queries.ask('find', [query], abortSignal),
    describe: (hits, abortSignal) => session.queries.ask('describeHits', [hits], abortSignal),
    reveal({ graph, kind, id }) {
      session.reveal(graph, kind, id);
      if (isWide) isDetailsOpen.value = true;
    },
    whereIs: (graph) => (session.summary.subgraphs.length > 1 ? [`subgraph ${graph}`] : []),
    asOf() {
      const step = session.display.frame.value?.step;
      return step ? ` after step ${formatNumber(step)}` : '';
    },
  };
}
