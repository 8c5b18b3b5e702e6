import { useEffect, useState } from 'preact/hooks';
import type { QueryArguments, QueryName, QueryResult } from '../lib';
import type { Session } from './session';

export interface QueryState<Value> {
  /** The result. While `isStale`, it is that of the previous query, so that nothing flashes. */
  value?: Value;
  /** Why the core refused. */
  refusal?: string;
  isStale: boolean;
}

/** Queries the core, and does so again whenever the arguments or the drawn model change. */
export function useQuery<Name extends QueryName>(
  session: Session,
  name: Name,
  ...args: QueryArguments<Name>
): QueryState<QueryResult<Name>> {
  const key = JSON.stringify([name, args, session.display.revision.value]);
  const [reply, setReply] = useState<{ key?: string; value?: QueryResult<Name>; refusal?: string }>({});
  useEffect(() => {
    const asking = new AbortController();
    session.queries.ask(name, args, asking.signal).then(
      (value) => asking.signal.aborted || setReply({ key, value }),
      (error: Error) => asking.signal.aborted || setReply({ key, refusal: error.message }),
    );
    return () => asking.abort();
  }, [session, key]);
  return { value: reply.value, refusal: reply.refusal, isStale: reply.key !== key };
}
