import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';

interface Props {
  label: string;
  count: number;
  /** The chosen row, which is kept in view. */
  chosen: number | null;
  /** A guess. Rows are measured once they are drawn. */
  rowHeight: number;
  /** A click or Enter is final, and a key that moves is not. */
  onChoose: (index: number, isFinal: boolean) => void;
  /** Folds or unfolds a heading. */
  onToggle?: (index: number) => void;
  children: (index: number) => ComponentChildren;
}

const PAGE = 10;

/** A list box that holds only the rows near its view, so that its length costs nothing. */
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
    onChoose(Math.max(0, Math.min(target, count - 1)), event.key === 'Enter');
  }

  return (
    <div
      ref={scroller}
      class="list"
      role="listbox"
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={chosen === null ? undefined : `${id}-${chosen}`}
      onKeyDown={onKeyDown}
    >
      <div class="list-rows" style={{ height: `${rows.getTotalSize()}px` }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
          <div
            key={index}
            ref={rows.measureElement}
            id={`${id}-${index}`}
            class="list-row"
            role="option"
            aria-selected={index === chosen}
            aria-posinset={index + 1}
            aria-setsize={count}
            data-index={index}
            style={{ top: `${start}px` }}
            onClick={(event) => isOnButton(event) || onChoose(index, true)}
          >
            {children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

/** A button in a row does its own thing. */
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
