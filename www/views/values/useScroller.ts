import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** One direction of a grid. Lengths are in pixels. */
export interface GridAxis {
  count: number;
  cell: number;
  /** The room that the headers take. */
  header: number;
  cursor: number;
}

export interface VisibleRange {
  first: number;
  /** How many cells fit in the view whole. */
  fitting: number;
  /** How many cells are shown. At the end of the axis there may be fewer than would fit. */
  shown: number;
  /** The distance that the scroll bar covers, in pixels. */
  travel: number;
}

/** Browsers cap an element's size, so along a very long axis a pixel stands for more than a cell. */
const LONGEST_TRAVEL = 4e6;

const DOWN = { size: 'clientHeight', offset: 'scrollTop' } as const;
const ACROSS = { size: 'clientWidth', offset: 'scrollLeft' } as const;

/** Scrolls by whole cells, and keeps the cursor in view when it moves. */
export function useScroller(rows: GridAxis, columns: GridAxis) {
  const ref = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ clientHeight: 0, clientWidth: 0 });
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    const measure = (): void => setView({ clientHeight: box.clientHeight, clientWidth: box.clientWidth });
    // The first size adds or removes scroll bars. From inside the observer, that is reported as an error.
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(box);
    return () => observer.disconnect();
  }, []);

  function useVisibleRange(
    { count, cell, header, cursor }: GridAxis,
    { size, offset }: typeof DOWN | typeof ACROSS,
  ): VisibleRange {
    const [wanted, setWanted] = useState(0);
    const fitting = Math.max(1, Math.floor((view[size] - header) / cell));
    const last = Math.max(0, count - fitting);
    const travel = Math.min(last * cell, LONGEST_TRAVEL);
    const first = Math.min(wanted, last);
    useLayoutEffect(() => {
      const element = ref.current;
      if (!element) return;
      const next = Math.max(Math.min(first, cursor), cursor - fitting + 1);
      setWanted(next);
      element[offset] = last && (next / last) * travel;
      // A scroll position is too coarse to turn back into `next`, so only a change of that position counts.
      let seen = element[offset];
      const follow = (): void => {
        if (element[offset] === seen) return;
        seen = element[offset];
        setWanted(Math.max(0, Math.round((seen / (travel || 1)) * last)));
      };
      element.addEventListener('scroll', follow);
      return () => element.removeEventListener('scroll', follow);
    }, [cursor, last, travel]);
    return { first, fitting, shown: Math.min(fitting, count - first), travel };
  }

  return { ref, view, down: useVisibleRange(rows, DOWN), across: useVisibleRange(columns, ACROSS) };
}
