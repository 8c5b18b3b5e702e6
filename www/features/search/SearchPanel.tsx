import { signal } from '@preact/signals';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Match } from '../../lib';
import { isSidebarOpen, sidebarOverlay } from '../../state/panels';
import type { Hit, Searchable } from '../../state/searchable';
import { IconButton } from '../../ui/Icon';
import { Name } from '../../ui/Name';
import { formatId, formatNumber, pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { Hits } from './hits';
import './panel.css';

/** The query outlasts the panel and the model, since people look for the same thing in two files. */
const query = signal('');

const EXAMPLES = [
  ['block_3/add', 'part of a name'],
  ['conv2d', 'an operator or activation'],
  ['int8', 'a type'],
  ['56x56x32', 'a shape, or part of one'],
  ['op12', 'an operator by its index'],
  ['t12', 'a tensor by its index'],
  ['conv relu6 56x56', 'all of these at once'],
];

export default function SearchPanel({ source, onClose }: { source: Searchable; onClose(): void }) {
  const field = useRef<HTMLInputElement>(null);
  const { hits, isStale } = useHits(source, query.value);
  const [visited, setVisited] = useState<Hit | null>(null);
  /** A move that was asked for before the results came. */
  const [waitingMove, setWaitingMove] = useState(0);
  const chosen = useMemo(() => (hits && visited ? hits.indexOf(visited) : null), [hits, visited]);
  const count = hits?.count ?? 0;
  const isBlank = query.value.trim() === '';

  function visit(index: number): void {
    if (!hits) return;
    const hit = hits.at(index);
    setVisited(hit);
    source.reveal(hit);
  }

  const move = (by: number): void => setWaitingMove((waiting) => waiting + by);

  useLayoutEffect(() => {
    if (isStale || waitingMove === 0) return;
    setWaitingMove(0);
    const from = chosen ?? (waitingMove > 0 ? -1 : 0);
    if (count > 0) visit((((from + waitingMove) % count) + count) % count);
  }, [isStale, waitingMove]);

  // Each Ctrl+F sets a new overlay, which puts the focus in the field again.
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, [sidebarOverlay.value]);

  // Pressing the sidebar's button closes the search, and brings the sidebar back.
  const wasSidebarOpen = useRef(isSidebarOpen.value);
  useLayoutEffect(() => {
    if (isSidebarOpen.value === wasSidebarOpen.current) return;
    sidebarOverlay.value = null;
    isSidebarOpen.value = true;
  }, [isSidebarOpen.value]);

  function onFieldKey(event: KeyboardEvent): void {
    const by = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || event.isComposing) return;
    event.preventDefault();
    move(by);
  }

  return (
    <search class="search-panel" onKeyDown={(event) => closeOnEscape(event, onClose)}>
      <div class="search-panel-bar">
        <input
          ref={field}
          type="text"
          aria-label="Find operators and tensors"
          placeholder="Name, operator, type, shape or index"
          spellcheck={false}
          autocomplete="off"
          autocapitalize="off"
          value={query.value}
          onInput={({ currentTarget }) => {
            query.value = currentTarget.value;
            setVisited(null);
            setWaitingMove(0);
          }}
          onKeyDown={onFieldKey}
        />
        <IconButton icon="close" label="Close the search" shortcut="Esc" onClick={onClose} />
      </div>
      <div class="search-panel-bar search-panel-count" hidden={isBlank}>
        <span class="spacer muted" role="status">
          {hits && !isBlank && countText(count, chosen) + source.asOf()}
        </span>
        <IconButton
          icon="previous"
          label="Previous result"
          shortcut="Shift+Enter"
          isDisabled={count === 0}
          onClick={() => move(-1)}
        />
        <IconButton
          icon="next"
          label="Next result"
          shortcut="Enter"
          isDisabled={count === 0}
          onClick={() => move(1)}
        />
      </div>
      {hits && count > 0 ? (
        <VirtualList
          key={hits.query}
          label="Results"
          count={count}
          chosen={chosen}
          rowHeight={46}
          onChoose={visit}
        >
          {(index) => <Row match={hits.described(index)} where={source.whereIs(hits.at(index).graph)} />}
        </VirtualList>
      ) : (
        <Examples />
      )}
    </search>
  );
}

/** Esc closes only the search. The selection stays, since it is what the user looked for. */
function closeOnEscape(event: KeyboardEvent, close: () => void): void {
  if (event.key !== 'Escape') return;
  event.preventDefault();
  close();
}

/** Runs the search. Until the new results come, it returns the previous ones as stale, so that nothing flashes. */
function useHits(source: Searchable, text: string): { hits?: Hits; isStale: boolean } {
  const key = `${source.revision()} ${text}`;
  const [found, setFound] = useState<{ key: string; hits: Hits }>();
  useEffect(() => {
    const asking = new AbortController();
    void source.find(text, asking.signal).then(async (numbers) => {
      const hits = new Hits(source, text, numbers);
      await hits.prepare(asking.signal);
      if (!asking.signal.aborted) setFound({ key, hits });
    });
    return () => asking.abort();
  }, [source, key]);
  return { hits: found?.hits, isStale: found?.key !== key };
}

function countText(count: number, chosen: number | null): string {
  const amount =
    chosen === null ? pluralize(count, 'result') : `${formatNumber(chosen + 1)} of ${formatNumber(count)}`;
  return count === 0 ? 'Nothing matches' : amount;
}

function Row({ match, where }: { match?: Match; where: string[] }) {
  if (!match) return <div class="search-panel-row" />;
  const { subgraph, kind, index, op, activation, name, label } = match;
  return (
    <div class="search-panel-row" title={[name, label].join('\n')}>
      <p>
        <strong class={op ? undefined : 'muted'}>{op ?? kind}</strong>{' '}
        {activation && <span class="muted">+ {activation}</span>}{' '}
        <span class="search-panel-index muted">
          {[...where, formatId(op ? 'op' : 't', index, subgraph)].join(' · ')}
        </span>
      </p>{' '}
      <p>
        <Name of={match} />
        <span class="search-panel-label muted">{label}</span>
      </p>
    </div>
  );
}

function Examples() {
  return (
    <dl class="search-panel-examples">
      {EXAMPLES.map(([example, meaning]) => (
        <div key={example}>
          <dt>
            <code>{example}</code>
          </dt>
          <dd class="muted">{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}
