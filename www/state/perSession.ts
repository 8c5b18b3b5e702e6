import type { Session } from './session';

/** Gives a feature its own state for each open model. The state is made on first use, and lasts as long as the model. */
export function perSession<State>(create: (session: Session) => State): (session: Session) => State {
  const states = new WeakMap<Session, State>();
  return (session) => {
    const state = states.get(session) ?? create(session);
    states.set(session, state);
    return state;
  };
}
