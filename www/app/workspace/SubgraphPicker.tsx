import { useComputed, useSignal } from '@preact/signals';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { SubgraphSummary } from '../../lib';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import './picker.css';

/** Past this many subgraphs, a searchable list replaces the select, which would build a row for every one. */
const MAX_IN_A_MENU = 100;

interface Choices {
  subgraphs: readonly SubgraphSummary[];
  chosen: number;
  onChoose(index: number): void;
}

const titleOf = ({ name }: SubgraphSummary, index: number): string => `${index}: ${name || 'unnamed'}`;

export function SubgraphPicker({ session, label }: { session: Session; label: string }) {
  const { subgraphs } = session.summary;
  const chosen = useComputed(
    () => session.timeline.destination.value?.subgraph ?? session.drawnSubgraph.value,
  );
  const Picker = subgraphs.length > MAX_IN_A_MENU ? ListPicker : MenuPicker;
  return (
    <div class="field">
      <span>{label}</span>
      <Picker
        subgraphs={subgraphs}
        chosen={chosen.value}
        onChoose={(index) => session.navigate((timeline) => timeline.showSubgraph(index))}
      />
    </div>
  );
}

function MenuPicker({ subgraphs, chosen, onChoose }: Choices) {
  return (
    <select
      aria-label="Subgraph"
      value={chosen}
      onChange={({ currentTarget }) => onChoose(currentTarget.selectedIndex)}
    >
      {subgraphs.map((subgraph, index) => (
        <option key={index} value={index}>
          {titleOf(subgraph, index)}
        </option>
      ))}
    </select>
  );
}

function ListPicker(choices: Choices) {
  const id = useId();
  const isOpen = useSignal(false);
  const button = useRef<HTMLButtonElement>(null);
  const { left = 0, bottom = 0 } = (isOpen.value && button.current?.getBoundingClientRect()) || {};
  return (
    <>
      <button
        ref={button}
        type="button"
        class="button picker-button"
        aria-label="Subgraph"
        popovertarget={id}
      >
        <span>{titleOf(choices.subgraphs[choices.chosen], choices.chosen)}</span>
        <Icon name="next" />
      </button>
      <div
        id={id}
        class="picker"
        popover="auto"
        style={{ '--left': `${left}px`, top: `${bottom + 4}px` }}
        onToggle={({ newState }) => {
          isOpen.value = newState === 'open';
        }}
      >
        {isOpen.value && <SearchedList {...choices} onDone={() => button.current?.click()} />}
      </div>
    </>
  );
}

function SearchedList({ subgraphs, chosen, onChoose, onDone }: Choices & { onDone(): void }) {
  const field = useRef<HTMLInputElement>(null);
  const wanted = useSignal('');
  const matches = useComputed(() => {
    const text = wanted.value.trim().toLowerCase();
    return [...subgraphs.keys()].filter((index) =>
      titleOf(subgraphs[index], index).toLowerCase().includes(text),
    );
  }).value;
  const row = matches.indexOf(chosen);
  useLayoutEffect(() => field.current?.focus(), []);
  const finish = (index?: number): void => {
    if (index === undefined) return;
    onChoose(index);
    onDone();
  };
  return (
    <div class="picker-body">
      <input
        ref={field}
        type="text"
        aria-label="Find a subgraph"
        placeholder={`Find among ${pluralize(subgraphs.length, 'subgraph')}`}
        onInput={({ currentTarget }) => {
          wanted.value = currentTarget.value;
        }}
        onKeyDown={(event) => {
          if (event.key !== 'Enter') return;
          // Without this, the same key would press the button that gets the focus back.
          event.preventDefault();
          finish(matches[0]);
        }}
      />
      {matches.length === 0 && <p class="list-empty">None has that in its number or name.</p>}
      <VirtualList
        label="Subgraphs"
        count={matches.length}
        chosen={row < 0 ? null : row}
        rowHeight={28}
        onChoose={(row, isFinal) => (isFinal ? finish(matches[row]) : onChoose(matches[row]))}
      >
        {(row) => (
          <p class="picker-row">
            <span>{titleOf(subgraphs[matches[row]], matches[row])}</span>
            <span class="muted">{pluralize(subgraphs[matches[row]].operators, 'operator')}</span>
          </p>
        )}
      </VirtualList>
    </div>
  );
}
