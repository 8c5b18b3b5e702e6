import type { Fit, Refused } from '../../lib';
import type { Place } from './places';
import { OUTCOMES, type Outcome, STRANDED, someOf } from './words';

/** One heading of the findings, and the places below it. */
export interface Finding {
  /** Stays the same through the steps. */
  key: string;
  outcome: Outcome;
  tag: string;
  title: string;
  text: string;
  /** The offending values. */
  found: string;
  items: { place?: Place; found?: string }[];
}

function placeOf({ subgraph, operator, tensor }: Refused): Place | undefined {
  if (operator !== undefined) return { subgraph, kind: 'node', id: operator };
  return tensor === undefined ? undefined : { subgraph, kind: 'tensor', id: tensor };
}

/** The blockers by cause, the stranded operators, the defects by cause, and the partitions of a model that is split. */
export function findingsOf(fit: Fit): Finding[] {
  const byCause = (list: Refused[]): Finding[] =>
    Array.from(
      Map.groupBy(list, ({ cause }) => fit.causes[cause]),
      ([{ op, rule, effect, only_in }, alike]) => ({
        key: `${op} ${effect} ${rule}`,
        outcome: effect,
        tag: OUTCOMES[effect],
        title: op || 'The model',
        text: only_in ? `in ${only_in}, ${rule}` : rule,
        found: someOf(alike.map(({ found }) => found)),
        items: alike.map((refused) => ({ place: placeOf(refused), found: refused.found })),
      }),
    );
  const ofOperators = (outcome: Outcome, title: string, text: string, ids: number[]): Finding => {
    const items = ids.map((id) => ({ place: { subgraph: 0, kind: 'node' as const, id } }));
    return { key: title, outcome, tag: OUTCOMES[outcome], title, text, found: '', items };
  };
  const partitions = fit.loads && fit.left_to_cpu > 0 ? fit.partitions : [];
  return [
    ...byCause(fit.refused),
    ...(fit.stranded.length > 0 ? [ofOperators('stranded', 'Other operators', STRANDED, fit.stranded)] : []),
    ...byCause(fit.defects),
    ...partitions.map((ids, index) => ofOperators('device', `Partition ${index + 1}`, '', ids)),
  ];
}
