import { signal } from '@preact/signals';
import { useEffect } from 'preact/hooks';
import type { Objection, Placed } from '../../lib';
import { perSession } from '../../state/perSession';
import type { Session } from '../../state/session';
import type { StepSearch } from '../../state/stepSearch';
import type { Outcome } from './words';

/** Where each operator of one subgraph runs, at one step. */
export interface Spots {
  device: string;
  subgraph: number;
  loads: boolean;
  outcomes: ReadonlyMap<number, Outcome>;
  /** By operator, the worst first. */
  objections: ReadonlyMap<number, Objection[]>;
}

/** Enough for every device in both panes. One step's result is then known already as the next step's start. */
const MOST_KEPT = 12;

const recentOf = perSession(() => signal<readonly { search: StepSearch; key: string; spots: Spots }[]>([]));

function keyOf({ display }: Session, device: string, isBefore: boolean): string {
  const { subgraph, since, step } = display.frame.value ?? {};
  return `${device} ${subgraph} ${isBefore ? since : step}`;
}

function spotsOf(
  device: string,
  subgraph: number,
  { loads, on_device, stranded, objections }: Placed,
): Spots {
  const outcomes = new Map<number, Outcome>();
  for (const id of on_device) outcomes.set(id, 'device');
  for (const id of stranded) outcomes.set(id, 'stranded');
  const byOperator = Map.groupBy(objections, ({ operator }) => operator);
  for (const [id, [{ effect }]] of byOperator) if (effect !== 'defect') outcomes.set(id, effect);
  return { device, subgraph, loads, outcomes, objections: byOperator };
}

/** The spots of what is drawn in one pane, or undefined until the core has answered. */
export function useSpots(session: Session, device: string, isBefore: boolean): Spots | undefined {
  const { display, queries, drawnSubgraph } = session;
  const [recent, search, key] = [recentOf(session), session.search.value, keyOf(session, device, isBefore)];
  const known = recent.value.find((entry) => entry.search === search && entry.key === key)?.spots;
  const subgraph = drawnSubgraph.value;
  useEffect(() => {
    if (known) return;
    const asking = new AbortController();
    // The answer is about what is drawn by the time of its turn, which may be a later step than this one.
    void queries.ask('placed', [device, subgraph, isBefore], asking.signal).then((placed) => {
      if (subgraph !== drawnSubgraph.value) return;
      const [search, key] = [session.search.value, keyOf(session, device, isBefore)];
      const others = recent.value.filter((entry) => entry.search === search && entry.key !== key);
      recent.value = [{ search, key, spots: spotsOf(device, subgraph, placed) }, ...others].slice(
        0,
        MOST_KEPT,
      );
    });
    return () => asking.abort();
  }, [search, key, known]);
  return display.isOutdated.value ? undefined : known;
}
