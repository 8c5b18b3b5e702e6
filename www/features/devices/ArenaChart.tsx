import { useMemo } from 'preact/hooks';
import type { ArenaBuffer } from '../../lib';
import { clamp } from '../../ui/math';
import { formatMetric } from '../../ui/text';
import type { ArenaPlan } from './arenaPlan';

/** A moment, and perhaps one of the buffers that are alive at it. */
export interface Cursor {
  moment: number;
  buffer?: ArenaBuffer;
}

interface Props {
  plan: ArenaPlan;
  cursor: Cursor;
  /** What the cursor is read aloud as. */
  text: string;
  onChoose(cursor: Cursor): void;
}

const HEIGHT = 1000;
/** With more moments than this, outlines would cover the buffers. */
const MOST_OUTLINED = 300;

/** Each buffer as a box: from its first operator to its last, and from its offset up. */
export function ArenaChart({ plan, cursor: { moment, buffer }, text, onChoose }: Props) {
  const { lastMoment, bytes } = plan;
  const moments = lastMoment + 1;
  const heightOf = (size: number): string => ((HEIGHT * size) / (bytes || 1)).toFixed(2);
  const boxes = (buffers: readonly ArenaBuffer[]): string =>
    buffers
      .map(
        ({ first, last, offset, bytes: size }) =>
          `M${first} ${heightOf(bytes - offset)}H${last + 1}v-${heightOf(size)}H${first}z`,
      )
      .join('');
  // One path for each kind of buffer, so that their number costs no elements.
  const [tensors, scratch] = useMemo(
    () =>
      [false, true].map((isScratch) =>
        boxes(plan.buffers.filter(({ tensor }) => (tensor === undefined) === isScratch)),
      ),
    [plan],
  );

  function onPointer(event: PointerEvent): void {
    if (event.buttons !== 1 || !(event.currentTarget instanceof Element)) return;
    const { left, bottom, width, height } = event.currentTarget.getBoundingClientRect();
    const at = clamp(Math.floor(((event.clientX - left) / width) * moments), 0, lastMoment);
    const byte = ((bottom - event.clientY) / height) * bytes;
    const hit = plan.aliveAt(at).find((own) => own.offset <= byte && byte < own.offset + own.bytes);
    if (at !== moment || hit !== buffer) onChoose({ moment: at, buffer: hit });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(moments / 20);
    const inTime = (by: number) => (): Cursor => ({ moment: clamp(moment + by, 0, lastMoment) });
    const inSpace = (by: number) => (): Cursor => {
      const alive = plan.aliveAt(moment);
      const next = buffer ? alive.indexOf(buffer) + by : by > 0 ? 0 : alive.length - 1;
      return { moment, buffer: alive[clamp(next, 0, alive.length - 1)] };
    };
    const moves: Record<string, (() => Cursor) | undefined> = {
      ArrowRight: inTime(1),
      ArrowLeft: inTime(-1),
      ArrowUp: inSpace(1),
      ArrowDown: inSpace(-1),
      PageUp: inTime(page),
      PageDown: inTime(-page),
      Home: inTime(-lastMoment),
      End: inTime(lastMoment),
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    onChoose(move());
  }

  return (
    <div class="arena-chart">
      <div class="arena-axis" aria-hidden="true">
        <span>{formatMetric(bytes, { unit: 'B' })}</span>
        <span>offset 0</span>
      </div>
      <div
        class="arena-plot"
        role="slider"
        tabIndex={0}
        aria-label="The arena, by operator. Up and down choose a buffer."
        aria-valuemin={0}
        aria-valuemax={lastMoment}
        aria-valuenow={moment}
        aria-valuetext={text}
        data-outlined={moments <= MOST_OUTLINED}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onKeyDown={onKeyDown}
      >
        <svg viewBox={`0 0 ${moments} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
          <path class="arena-tensors" d={tensors} />
          <path class="arena-scratch" d={scratch} />
          {buffer && <path class="arena-chosen" d={boxes([buffer])} />}
          <path class="arena-moment" d={`M${moment + 0.5} 0V${HEIGHT}`} />
        </svg>
      </div>
      <div class="arena-axis" aria-hidden="true">
        <span>operators, in the order that they run</span>
        <span class="spacer" />
        <span class="arena-key arena-tensors">tensor</span>
        {scratch && <span class="arena-key arena-scratch">scratch</span>}
      </div>
    </div>
  );
}
