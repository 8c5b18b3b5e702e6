// biome-ignore-all lint/a11y/useSemanticElements lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the grid scrolls, and has the focus and the keys

import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import { useAnswer } from '../../state/useQuery';
import { clamp } from '../../ui/math';
import { type Axes, onAxes } from './axes';
import { CELL_PADDING, type CellStyle, CHARACTER_WIDTH, cellAt, tinter } from './cells';
import type { Holder, Source } from './source';
import { useScroller, type VisibleRange } from './useScroller';

interface Props {
  holder: Holder;
  source: Source;
  shape: number[];
  axes: Axes;
  cursor: number[];
  cells: CellStyle;
  onMove: (cursor: number[]) => void;
  /** Shown below the grid, before the value at the cursor. */
  children: ComponentChildren;
}

const ROW_HEIGHT = 22;
/** Values are fetched in multiples of this many rows and columns, so that a short scroll needs none. */
const BLOCK = 16;

/** One plane of a tensor. Only the cells in view exist, and only those near it are read. */
export function Grid({ holder, source, shape, axes, cursor, cells, onMove, children }: Props) {
  const id = useId();
  const [rows, columns] = [shape[axes.rows] ?? 1, shape[axes.columns] ?? 1];
  const [row, column] = [cursor[axes.rows] ?? 0, cursor[axes.columns] ?? 0];
  const gutter = Math.ceil(Math.max(2, String(rows - 1).length) * CHARACTER_WIDTH + CELL_PADDING);
  const width = Math.max(cells.width, Math.ceil(String(columns - 1).length * CHARACTER_WIDTH + CELL_PADDING));
  const { ref, view, down, across } = useScroller(
    { count: rows, cell: ROW_HEIGHT, header: ROW_HEIGHT, cursor: row },
    { count: columns, cell: width, header: gutter, cursor: column },
  );

  // The cells stretch to fill the view, since a cell that is cut off would read as another number.
  const cellWidth = across.travel > 0 ? (view.clientWidth - gutter) / across.fitting : width;
  const rowHeight = down.travel > 0 ? view.clientHeight / (down.fitting + 1) : ROW_HEIGHT;

  const ones = shape.map(() => 1);
  const useWindow = (starts: number[], counts: number[]) =>
    useAnswer(holder, 'valueWindow', source, Uint32Array.from(starts), Uint32Array.from(counts));
  const [[top, height], [left, breadth]] = [down, across].map(fetched);
  const near = useWindow(onAxes(cursor, axes, top, left), onAxes(ones, axes, height, breadth));
  const atCursor = useWindow(cursor, ones).value;
  const exact = (near.value && cellAt(near.value, cursor)) ?? (atCursor && cellAt(atCursor, cursor));
  const tint = tinter(cells.range ?? near.value?.numbers ?? []);
  const isInView = indices(down).includes(row) && indices(across).includes(column);

  function onKeyDown(event: KeyboardEvent): void {
    const isFar = event.ctrlKey || event.metaKey;
    const targets: Record<string, number[] | undefined> = {
      ArrowDown: [row + 1, column],
      ArrowUp: [row - 1, column],
      ArrowRight: [row, column + 1],
      ArrowLeft: [row, column - 1],
      PageDown: [row + down.fitting, column],
      PageUp: [row - down.fitting, column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? rows : row, columns],
    };
    const target = targets[event.key];
    if (!target || event.altKey) return;
    event.preventDefault();
    onMove(onAxes(cursor, axes, clamp(target[0], 0, rows - 1), clamp(target[1], 0, columns - 1)));
  }

  function drawCell(y: number, x: number) {
    const index = onAxes(cursor, axes, y, x);
    const cell = near.value && cellAt(near.value, index);
    const strength = cell && !cells.isText ? tint(cell.number) : 0;
    const isCursor = y === row && x === column;
    return (
      <div
        key={x}
        id={isCursor ? id : undefined}
        role="gridcell"
        aria-colindex={x + 2}
        aria-selected={isCursor}
        title={cell?.text}
        data-sign={cell && !Number.isFinite(cell.number) ? 'none' : Math.sign(strength)}
        style={{ '--strength': Math.min(Math.abs(strength) || 0, 1).toFixed(2) }}
        onClick={() => onMove(index)}
      >
        {cell && cells.label(cell)}
      </div>
    );
  }

  return (
    <>
      {near.refusal && <p class="constant-note">{near.refusal}</p>}
      <div
        ref={ref}
        class="value-grid"
        role="grid"
        tabIndex={0}
        aria-label="Values"
        aria-rowcount={rows + 1}
        aria-colcount={columns + 1}
        aria-activedescendant={isInView ? id : undefined}
        aria-busy={near.isStale}
        data-text={cells.isText}
        style={{ '--gutter': `${gutter}px`, '--cell': `${cellWidth}px`, '--row': `${rowHeight}px` }}
        onKeyDown={onKeyDown}
      >
        <div style={{ width: `calc(100% + ${across.travel}px)`, height: `calc(100% + ${down.travel}px)` }}>
          <div
            class="value-pane"
            style={{ width: `${view.clientWidth}px`, height: `${view.clientHeight}px` }}
          >
            <div role="row" aria-rowindex={1}>
              <div role="gridcell" class="value-corner" aria-colindex={1} />
              {indices(across).map((x) => (
                <div key={x} role="columnheader" aria-colindex={x + 2}>
                  {shape.length > 1 ? x : 'value'}
                </div>
              ))}
            </div>
            {indices(down).map((y) => (
              <div key={y} role="row" aria-rowindex={y + 2}>
                <div role="rowheader" aria-colindex={1}>
                  {y}
                </div>
                {indices(across).map((x) => drawCell(y, x))}
              </div>
            ))}
          </div>
        </div>
      </div>
      <div class="slicer-bar">
        {children}
        <code data-testid="exact-value">{exact && `= ${exact.text}`}</code>
      </div>
    </>
  );
}

function indices({ first, shown }: VisibleRange): number[] {
  return Array.from({ length: shown }, (_, at) => first + at);
}

/** The first index and the count to fetch: the visible range, with a block to spare on each side. */
function fetched({ first, fitting }: VisibleRange): [number, number] {
  return [Math.max(0, Math.floor(first / BLOCK) - 1) * BLOCK, fitting + 3 * BLOCK];
}
