import { useEffect, useState } from 'preact/hooks';
import type { Answer, Arguments, Question } from '../core/worker';
import type { Session } from './session';

export interface Reply<Value> {
  /** While `isStale`, the answer to the question before, so that nothing flashes. */
  value?: Value;
  /** Why the core refused. */
  refusal?: string;
  isStale: boolean;
}

/** Asks the core, and again whenever the arguments or the drawn model change. */
export function useAnswer<Name extends Question>(
  session: Session,
  name: Name,
  ...args: Arguments<Name>
): Reply<Answer<Name>> {
  const key = JSON.stringify([name, args, session.stage.edition.value]);
  const [reply, setReply] = useState<{ key?: string; value?: Answer<Name>; refusal?: string }>({});
  useEffect(() => {
    const asking = new AbortController();
    session.questions.ask(name, args, asking.signal).then(
      (value) => asking.signal.aborted || setReply({ key, value }),
      (error: Error) => asking.signal.aborted || setReply({ key, refusal: error.message }),
    );
    return () => asking.abort();
  }, [session, key]);
  return { value: reply.value, refusal: reply.refusal, isStale: reply.key !== key };
}
