import type { ComponentChildren } from 'preact';
import { clamp } from './math';
import './chart.css';

interface Props {
  class: string;
  label: string;
  /** The labels of the vertical axis, and what stands below the plot. */
  top: string;
  bottom: string;
  caption: ComponentChildren;
  /** How many positions there are from left to right, which one is chosen, and what that is read aloud as. */
  count: number;
  position: number;
  text: string;
  onMove(position: number): void;
  /** Where the pointer is pressed, from 0 to 1, rightwards and upwards. */
  onPoint(x: number, y: number): void;
  /** Takes the up and down keys, which otherwise move too. */
  onClimb?(by: number): void;
  /** The size of the drawing, which is stretched to fill the plot. */
  size: [width: number, height: number];
  /** How high the chosen position's value is, from 0 to 1. Without it, no dot marks that. */
  mark?: number;
  children: ComponentChildren;
}

/** With more positions than this, several share a column. */
const MAX_COLUMNS = 400;

/** A plot over the order of operators, in which a pointer or the keys choose one. */
export function Chart(props: Props) {
  const { count, position, size, mark, onClimb } = props;
  const last = count - 1;

  function onPointer(event: PointerEvent): void {
    if (event.buttons !== 1 || !(event.currentTarget instanceof Element)) return;
    const { left, bottom, width, height } = event.currentTarget.getBoundingClientRect();
    props.onPoint((event.clientX - left) / width, (bottom - event.clientY) / height);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(count / 20);
    const moves: Record<string, number | undefined> = {
      ArrowRight: 1,
      ArrowUp: 1,
      ArrowLeft: -1,
      ArrowDown: -1,
      PageUp: page,
      PageDown: -page,
      Home: -last,
      End: last,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    if (onClimb && (event.key === 'ArrowUp' || event.key === 'ArrowDown')) onClimb(move);
    else props.onMove(clamp(position + move, 0, last));
  }

  return (
    <div class={`chart ${props.class}`}>
      <div class="chart-axis" aria-hidden="true">
        <span>{props.top}</span>
        <span>{props.bottom}</span>
      </div>
      <div
        class="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={props.label}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={position}
        aria-valuetext={props.text}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onKeyDown={onKeyDown}
      >
        <svg viewBox={`0 0 ${size.join(' ')}`} preserveAspectRatio="none" aria-hidden="true">
          {props.children}
        </svg>
        <div class="chart-cursor" style={{ left: `${(100 * (position + 0.5)) / count}%` }}>
          {mark !== undefined && <span style={{ bottom: `${100 * mark}%` }} />}
        </div>
      </div>
      <div class="chart-axis" aria-hidden="true">
        {props.caption}
      </div>
    </div>
  );
}

/** Which of `count` equal parts a share of the width lies in. */
export function partAt(x: number, count: number): number {
  return clamp(Math.floor(x * count), 0, count - 1);
}

/** For each column, the position of the highest of its values. */
export function highestOfEachColumn(values: readonly number[]): number[] {
  const count = Math.min(values.length, MAX_COLUMNS);
  const columns: number[] = [];
  for (const [at, value] of values.entries()) {
    const column = Math.floor((at * count) / values.length);
    if (column === columns.length || value > values[columns[column]]) columns[column] = at;
  }
  return columns;
}
