import { useSignal } from '@preact/signals';
import { isDetailsOpen } from '../state/panels';
import type { Session } from '../state/session';
import { VirtualList } from '../ui/VirtualList';
import type { Blocked } from '../wasm/fuselens';

/** Rewrites whose pattern is in the final graph, but which a condition rules out. */
export function BlockedList({ session }: { session: Session }) {
  const blocked = session.search.value.blocked.value;
  const chosen = useSignal<Blocked | null>(null);
  if (!blocked) return <p class="list-empty">These are known once every step has been found.</p>;
  if (blocked.length === 0) {
    return (
      <p class="list-empty">
        Nothing was held back. A rewrite is listed here when its pattern is there but a condition fails.
      </p>
    );
  }

  const choose = (row: number): void => {
    const { subgraph, node } = blocked[row];
    chosen.value = blocked[row];
    isDetailsOpen.value = true;
    session.navigate((timeline) =>
      timeline.showInResult(subgraph, { kind: 'node', id: node, side: 'after' }),
    );
  };
  const row = chosen.value ? blocked.indexOf(chosen.value) : -1;

  return (
    <VirtualList
      label="Not applied"
      count={blocked.length}
      chosen={row < 0 ? null : row}
      rowHeight={82}
      onChoose={choose}
    >
      {(index) => (
        <div class="entry entry-blocked">
          <strong>{blocked[index].pass}</strong>
          <p class="entry-place">{blocked[index].at}</p>
          <p>{blocked[index].reason}</p>
        </div>
      )}
    </VirtualList>
  );
}
