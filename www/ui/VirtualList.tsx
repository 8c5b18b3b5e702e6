import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { ComponentChildren, HTMLAttributes } from 'preact';
import { useId, useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';
import { clamp } from './math';

interface Props {
  label: string;
  count: number;
  /** The chosen row, which is kept in view. */
  chosen: number | null;
  /** An estimate of a row's height. Rows are measured once they are drawn. */
  rowHeight: number;
  /** `isFinal` is true for a click or Enter, and false for a key that moves through the list. */
  onChoose: (index: number, isFinal: boolean) => void;
  /** Folds or unfolds a heading. With this the list gets the role `grid`, since a listbox may not hold buttons. */
  onToggle?: (index: number) => void;
  children: (index: number) => ComponentChildren;
}

type Attributes = HTMLAttributes<HTMLDivElement>;

const PAGE = 10;
const CELL: Attributes = { role: 'gridcell' };

/** A list that holds only the rows near its view, so that its length costs nothing. */
export function VirtualList({ label, count, chosen, rowHeight, onChoose, onToggle, children }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer(count, rowHeight, () => scroller.current);

  useLayoutEffect(() => {
    if (chosen !== null) rows.scrollToIndex(chosen);
  }, [rows, chosen]);

  function onKeyDown(event: KeyboardEvent): void {
    if (isOnButton(event) && (event.key === 'Enter' || event.key === ' ')) return;
    if (event.key === ' ' && onToggle && chosen !== null) {
      event.preventDefault();
      onToggle(chosen);
    }
    const at = chosen ?? -1;
    const targets: Record<string, number | undefined> = {
      ArrowDown: at + 1,
      ArrowUp: at - 1,
      PageDown: at + PAGE,
      PageUp: at - PAGE,
      Home: 0,
      End: count - 1,
      Enter: at,
    };
    const target = targets[event.key];
    if (target === undefined || count === 0) return;
    event.preventDefault();
    onChoose(clamp(target, 0, count - 1), event.key === 'Enter');
  }

  const drawn = rows.getVirtualItems();
  const isGrid = onToggle !== undefined;
  const list: Attributes = {
    ...(isGrid ? { role: 'grid', 'aria-rowcount': count } : { role: 'listbox' }),
    'aria-label': label,
    'aria-activedescendant': drawn.some(({ index }) => index === chosen) ? `${id}-${chosen}` : undefined,
    tabIndex: 0,
    onKeyDown,
  };
  const row = (index: number): Attributes => ({
    ...(isGrid
      ? { role: 'row', 'aria-rowindex': index + 1 }
      : { role: 'option', 'aria-posinset': index + 1, 'aria-setsize': count }),
    id: `${id}-${index}`,
    'aria-selected': index === chosen,
    onClick: (event) => isOnButton(event) || onChoose(index, true),
  });

  return (
    <div ref={scroller} class="list" {...list}>
      <div class="list-rows" style={{ height: `${rows.getTotalSize()}px` }}>
        {drawn.map(({ index, start }) => (
          <div
            key={index}
            ref={rows.measureElement}
            class="list-row"
            data-index={index}
            style={{ top: `${start}px` }}
            {...row(index)}
          >
            {isGrid ? <div {...CELL}>{children(index)}</div> : children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

/** Whether an event belongs to a button inside a row, and so must not choose the row. */
function isOnButton(event: Event): boolean {
  return event.composedPath().some((target) => target instanceof HTMLButtonElement);
}

function useVirtualizer(count: number, rowHeight: number, getScrollElement: () => HTMLElement | null) {
  const [, redraw] = useReducer((turn: number, _: unknown) => turn + 1, 0);
  const options = {
    count,
    getScrollElement,
    estimateSize: () => rowHeight,
    overscan: 8,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: redraw,
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}
