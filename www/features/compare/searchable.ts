import { isWide } from '../../state/panels';
import { NUMBERS_IN_A_HIT, type Searchable } from '../../state/searchable';
import type { Comparison } from './comparison';

const SIDES = [0, 1] as const;

/**
 * Searches both models at once. A graph's number is twice its subgraph's index, plus one for the model on the
 * right.
 */
export function searchableComparison(comparison: Comparison): Searchable {
  return {
    revision: () => 0,
    async find(query) {
      const found = await Promise.all(SIDES.map((side) => comparison.api.find(side === 1, query)));
      // The models take turns, so that the best hits of both come first.
      const merged: number[] = [];
      for (let at = 0; at < Math.max(found[0].length, found[1].length); at += NUMBERS_IN_A_HIT) {
        for (const [side, own] of found.entries()) {
          if (at < own.length) merged.push(2 * own[at] + side, own[at + 1], own[at + 2]);
        }
      }
      return Int32Array.from(merged);
    },
    async describe(numbers) {
      const hits = Array.from({ length: numbers.length / NUMBERS_IN_A_HIT }, (_, index) => {
        const [graph, node, tensor] = numbers.subarray(index * NUMBERS_IN_A_HIT);
        return { side: graph % 2, own: [graph >> 1, node, tensor] };
      });
      const ofSide = (side: number) =>
        Int32Array.from(hits.flatMap((hit) => (hit.side === side ? hit.own : [])));
      const matches = await Promise.all(
        SIDES.map((side) => comparison.api.describeHits(side === 1, ofSide(side))),
      );
      return hits.flatMap(({ side }) => matches[side].splice(0, 1));
    },
    reveal({ graph, kind, id }) {
      comparison.reveal({ side: graph % 2 === 1 ? 'after' : 'before', subgraph: graph >> 1, kind, id });
      if (isWide) comparison.isDetailsOpen.value = true;
    },
    whereIs(graph) {
      const hasSubgraphs = comparison.view.value?.models[graph % 2].subgraphs.length !== 1;
      return [graph % 2 === 1 ? 'right' : 'left', ...(hasSubgraphs ? [`subgraph ${graph >> 1}`] : [])];
    },
    asOf: () => '',
  };
}
