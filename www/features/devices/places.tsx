import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Name } from '../../ui/Name';
import { formatId } from '../../ui/text';

/** An operator or a tensor of the current step. */
export interface Place {
  subgraph: number;
  kind: 'node' | 'tensor';
  id: number;
}

export function showPlace(session: Session, { subgraph, kind, id }: Place): void {
  if (subgraph === session.drawnSubgraph.value) session.display.reveal({ kind, id, side: 'after' });
  else session.reveal(subgraph, kind, id);
}

/** A place's id, what it is, and its name. Only what is on screen asks the core for those. */
export function PlaceLabel({ session, place: { subgraph, kind, id } }: { session: Session; place: Place }) {
  const { value } = useQuery(
    session,
    'details',
    subgraph,
    kind === 'node' ? { node: id } : { tensor: id },
    false,
  );
  const node = value?.kind === 'node' && value.id === id ? value : undefined;
  const tensor = value?.kind === 'tensor' && value.summary.id === id ? value.summary : undefined;
  const named = node ?? tensor;
  return (
    <span class="device-place">
      <span class="muted">{formatId(kind === 'node' ? 'op' : 't', id, subgraph)}</span>{' '}
      <span>{node?.operator ?? tensor?.shape}</span> {named && <Name of={named} />}
    </span>
  );
}
