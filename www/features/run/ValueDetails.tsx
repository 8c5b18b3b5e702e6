import type { Details } from '../../lib';
import type { Session } from '../../state/session';
import { lazy } from '../../ui/lazy';
import { resultOf } from './result';

const Section = lazy(() => import('./MeasureSection'));

/** What the last run found in the selection. Nothing is downloaded for it before a run. */
export function ValueDetails({ session, details }: { session: Session; details: Details }) {
  const result = resultOf(session).value;
  return result?.subgraph === session.drawnSubgraph.value ? (
    <Section {...{ session, details, result }} />
  ) : null;
}
