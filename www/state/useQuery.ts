import { useEffect, useState } from 'preact/hooks';
import type { QueryArguments, QueryName, QueryResult } from '../lib';
import type { Queries } from './queries';
import type { Session } from './session';

export interface QueryState<Value> {
  /** The result. While `isStale`, it is that of the previous query, so that nothing flashes. */
  value?: Value;
  /** Why the core refused. */
  refusal?: string;
  isStale: boolean;
}

/** A worker that answers queries. Its answers hold for as long as `revision` stays the same. */
export interface Answerer {
  queries: Pick<Queries, 'ask'>;
  revision: number;
}

export function answererOf({ queries, display }: Session): Answerer {
  return { queries, revision: display.revision.value };
}

/** Queries the core, and does so again whenever the arguments or the drawn model change. */
export function useQuery<Name extends QueryName>(
  session: Session,
  name: Name,
  ...args: QueryArguments<Name>
): QueryState<QueryResult<Name>> {
  return useAnswer(answererOf(session), name, ...args);
}

/** Like `useQuery`, of any worker. */
export function useAnswer<Name extends QueryName>(
  { queries, revision }: Answerer,
  name: Name,
  ...args: QueryArguments<Name>
): QueryState<QueryResult<Name>> {
  const key = JSON.stringify([name, args, revision]);
  const [reply, setReply] = useState<{ key?: string; value?: QueryResult<Name>; refusal?: string }>({});
  useEffect(() => {
    const asking = new AbortController();
    queries.ask(name, args, asking.signal).then(
      (value) => asking.signal.aborted || setReply({ key, value }),
      (error: Error) => asking.signal.aborted || setReply({ key, refusal: error.message }),
    );
    return () => asking.abort();
  }, [queries, key]);
  return { value: reply.value, refusal: reply.refusal, isStale: reply.key !== key };
}
