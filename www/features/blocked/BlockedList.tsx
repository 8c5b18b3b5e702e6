import { useSignal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import type { Blocked } from '../../lib';
import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { IconButton } from '../../ui/Icon';
import { SectionRows } from '../../ui/sections';
import { formatNumber, sentence } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { showBlocker } from './actions';
import { BugTag, RemedyButton } from './parts';

/** Rewrites whose pattern is in the final graph, but which a condition rules out. */
export default function BlockedList({ session }: { session: Session }) {
  const misses = session.search.value.blocked.value;
  const groups = useMemo(() => groupAlike(misses ?? []), [misses]);
  /** `child` is -1 for a heading, or for a rewrite that stands alone. */
  const chosen = useSignal<{ alike: Blocked[]; section: number; child: number } | null>(null);
  const unfolded = useSignal<readonly Blocked[][]>([]);
  const isOpen = (alike: Blocked[]): boolean => alike.length > 1 && unfolded.value.includes(alike);
  const rows = useMemo(
    () => new SectionRows(groups.length, (section) => (isOpen(groups[section]) ? groups[section].length : 0)),
    [groups, unfolded.value],
  );
  if (!misses) return <p class="list-empty">These are known once every step has been found.</p>;
  if (misses.length === 0) {
    return (
      <p class="list-empty">
        Nothing was held back. A rewrite is listed here when its pattern is there but a condition fails.
      </p>
    );
  }

  const toggle = (index: number): void => {
    const { section, child } = rows.at(index);
    const alike = groups[section];
    if (child >= 0) return;
    const others = unfolded.value.filter((other) => other !== alike);
    unfolded.value = isOpen(alike) ? others : [...others, alike];
  };
  const choose = (index: number): void => {
    const { section, child } = rows.at(index);
    chosen.value = { alike: groups[section], section, child };
    showBlocker(session, groups[section][Math.max(child, 0)]);
  };
  const at = chosen.value;
  const isListed = at && groups[at.section] === at.alike && (at.child < 0 || isOpen(at.alike));

  return (
    <VirtualList
      label="Not applied"
      count={rows.rowCount}
      chosen={isListed ? rows.rowOf(at.section, at.child) : null}
      rowHeight={82}
      onChoose={choose}
      onToggle={toggle}
    >
      {(index) => {
        const { section, child } = rows.at(index);
        const alike = groups[section];
        if (child < 0 && alike.length > 1)
          return (
            <Heading alike={alike} isOpen={isOpen(alike)} session={session} onToggle={() => toggle(index)} />
          );
        return <Entry blocked={alike[Math.max(child, 0)]} isNested={child >= 0} session={session} />;
      }}
    </VirtualList>
  );
}

function groupAlike(all: readonly Blocked[]): Blocked[][] {
  // One device's refusal may leave different devices to choose from, and a heading has one button.
  const keyOf = ({ pass, predicate, remedy }: Blocked): string =>
    `${pass} ${predicate} ${remedy?.kind === 'device' ? remedy.value : ''}`;
  return [...Map.groupBy(all, keyOf).values()];
}

function Heading(props: { alike: Blocked[]; isOpen: boolean; session: Session; onToggle: () => void }) {
  const { alike, isOpen, session, onToggle } = props;
  const [first] = alike;
  return (
    <div class="entry entry-group">
      <IconButton icon="next" label={`Places of ${first.pass}`} isExpanded={isOpen} onClick={onToggle} />
      <div class="entry-head">
        <strong>{first.pass}</strong>
        <span class="count">{formatNumber(alike.length)}</span>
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
      <p class="entry-place">
        <Breakable text={blocked.at} />
      </p>
      {!isNested && (
        <p>
          <Breakable text={blocked.reason} />
        </p>
      )}
      {!isNested && <RemedyButton alike={[blocked]} session={session} />}
    </div>
  );
}
