import { useMemo } from 'preact/hooks';
import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { Link, Rows } from '../../ui/details/parts';
import type { Slots } from '../registry';
import { showBlocker } from './actions';
import { BugTag, RemedyButton } from './parts';

/** The rewrites that nearly applied to an operator of the subgraph that is drawn. */
export function NearMisses({ session, details }: Slots['detailsTop']) {
  return details.kind === 'node' ? <MissesAt node={details.id} session={session} /> : null;
}

function MissesAt({ node, session }: { node: number; session: Session }) {
  const { frame, selection } = session.display;
  const all = session.search.value.blocked.value;
  const subgraph = frame.value?.subgraph;
  const misses = useMemo(
    () => (all ?? []).filter((blocked) => blocked.subgraph === subgraph && blocked.operators.includes(node)),
    [all, subgraph, node],
  );
  return (
    <Rows title="Nearly applied" items={misses}>
      {(blocked) => (
        <div class="near-miss" aria-current={selection.value?.blocker === blocked.culprit}>
          <div class="entry-head">
            <strong>{blocked.pass}</strong>
            <BugTag blocked={blocked} />
          </div>
          <p>
            <Breakable text={blocked.reason} />
          </p>
          <Link onClick={() => showBlocker(session, blocked, node)}>Show what is in the way</Link>
          <RemedyButton alike={[blocked]} session={session} />
        </div>
      )}
    </Rows>
  );
}
