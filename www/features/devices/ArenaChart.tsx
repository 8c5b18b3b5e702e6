import { useMemo } from 'preact/hooks';
import type { ArenaBuffer } from '../../lib';
import { Chart, partAt } from '../../ui/Chart';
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

  function onPoint(x: number, y: number): void {
    const [at, byte] = [partAt(x, moments), y * bytes];
    const hit = plan.aliveAt(at).find((own) => own.offset <= byte && byte < own.offset + own.bytes);
    if (at !== moment || hit !== buffer) onChoose({ moment: at, buffer: hit });
  }

  function onClimb(by: number): void {
    const alive = plan.aliveAt(moment);
    const next = buffer ? alive.indexOf(buffer) + by : by > 0 ? 0 : alive.length - 1;
    onChoose({ moment, buffer: alive[clamp(next, 0, alive.length - 1)] });
  }

  return (
    <Chart
      class={moments <= MOST_OUTLINED ? 'arena-chart' : 'arena-chart arena-crowded'}
      label="The arena, by operator. Up and down choose a buffer."
      top={formatMetric(bytes, { unit: 'B' })}
      bottom="offset 0"
      caption={
        <>
          <span>operators, in the order that they run</span>
          <span class="spacer" />
          <span class="chart-key arena-tensors">tensor</span>
          {scratch && <span class="chart-key arena-scratch">scratch</span>}
        </>
      }
      count={moments}
      position={moment}
      onMove={(to) => onChoose({ moment: to })}
      size={[moments, HEIGHT]}
      {...{ text, onPoint, onClimb }}
    >
      <path class="arena-tensors" d={tensors} />
      <path class="arena-scratch" d={scratch} />
      {buffer && <path class="arena-chosen" d={boxes([buffer])} />}
    </Chart>
  );
}
