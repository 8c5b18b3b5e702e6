import { useSignal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { grouped, sentence } from '../ui/text';
import { VirtualList } from '../ui/VirtualList';
import type { Blocked, NearMiss } from '../wasm/fuselens';
import { BugTag, RemedyButton } from './parts';

/** One rewrite, or the heading of several that are blocked alike. */
type Row = Blocked | Blocked[];

/** Rewrites whose pattern is in the final graph, but which a condition rules out. */
export function BlockedList({ session }: { session: Session }) {
  const misses = session.search.value.misses.value;
  const groups = useMemo(() => groupAlike(misses ?? []), [misses]);
  const chosen = useSignal<Row | null>(null);
  const unfolded = useSignal<readonly Row[]>([]);
  if (!misses) return <p class="list-empty">These are known once every step has been found.</p>;
  if (misses.length === 0) {
    return (
      <p class="list-empty">
        Nothing was held back. A rewrite is listed here when its pattern is there but a condition fails.
      </p>
    );
  }

  const isOpen = (row: Row): boolean => unfolded.value.includes(row);
  const rows = groups.flatMap((alike): Row[] =>
    alike.length === 1 ? alike : [alike, ...(isOpen(alike) ? alike : [])],
  );
  const alone = new Set(groups.filter((alike) => alike.length === 1).flat());
  const toggle = (index: number): void => {
    const row = rows[index];
    unfolded.value = isOpen(row) ? unfolded.value.filter((other) => other !== row) : [...unfolded.value, row];
  };
  const choose = (index: number): void => {
    const row = rows[index];
    chosen.value = row;
    session.rewrites.showObstacle(Array.isArray(row) ? row[0] : row);
  };
  const at = chosen.value ? rows.indexOf(chosen.value) : -1;

  return (
    <VirtualList
      label="Not applied"
      count={rows.length}
      chosen={at < 0 ? null : at}
      rowHeight={82}
      onChoose={choose}
      onToggle={toggle}
    >
      {(index) => {
        const row = rows[index];
        if (Array.isArray(row))
          return (
            <Heading alike={row} isOpen={isOpen(row)} session={session} onToggle={() => toggle(index)} />
          );
        return <Entry blocked={row} isNested={!alone.has(row)} session={session} />;
      }}
    </VirtualList>
  );
}

function groupAlike(misses: readonly NearMiss[]): Blocked[][] {
  const all = misses.map(({ blocked }) => blocked);
  return [...Map.groupBy(all, ({ pass, predicate }) => `${pass} ${predicate}`).values()];
}

function Heading(props: { alike: Blocked[]; isOpen: boolean; session: Session; onToggle: () => void }) {
  const { alike, isOpen, session, onToggle } = props;
  const [first] = alike;
  return (
    <div class="entry entry-group">
      <IconButton icon="next" label={`Places of ${first.pass}`} isExpanded={isOpen} onClick={onToggle} />
      <div class="entry-head">
        <strong>{first.pass}</strong>
        <span class="count">{grouped(alike.length)}</span>
        <BugTag blocked={first} />
      </div>
      <p>{sentence(`${first.culprit.kind === 'node' ? 'an operator' : 'a tensor'} ${first.predicate}`)}</p>
      <RemedyButton alike={alike} session={session} />
    </div>
  );
}

function Entry({ blocked, isNested, session }: { blocked: Blocked; isNested: boolean; session: Session }) {
  return (
    <div class={isNested ? 'entry entry-nested' : 'entry'}>
      <span class="entry-number" />
      {!isNested && (
        <div class="entry-head">
          <strong>{blocked.pass}</strong>
          <BugTag blocked={blocked} />
        </div>
      )}
      <p class="entry-place">{blocked.at}</p>
      {!isNested && <p>{blocked.reason}</p>}
      {!isNested && <RemedyButton alike={[blocked]} session={session} />}
    </div>
  );
}
