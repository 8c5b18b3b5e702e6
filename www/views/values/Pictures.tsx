import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { useAnswer } from '../../state/useQuery';
import { IconButton } from '../../ui/Icon';
import { clamp } from '../../ui/math';
import { formatNumber } from '../../ui/text';
import { type Axes, channelAxis, onAxes } from './axes';
import { type Plane, paintPlane, planesOf } from './planes';
import type { Holder, Source } from './source';
import { rounded } from './text';
import './pictures.css';

interface Props {
  holder: Holder;
  source: Source;
  shape: number[];
  axes: Axes;
  cursor: number[];
  onMove: (cursor: number[]) => void;
  /** Shows the numbers around the cursor. */
  onOpen: () => void;
  /** Shown below the pictures. */
  children: ComponentChildren;
}

const CHANNELS_AT_A_TIME = 32;

/** A picture of each channel's plane. Long axes are thinned out, so a page of them is quick to read at any size. */
export function Pictures({ holder, source, shape, axes, cursor, onMove, onOpen, children }: Props) {
  const channels = channelAxis(shape, axes);
  const [all, chosen] = [shape[channels] ?? 1, cursor[channels] ?? 0];
  const first = chosen - (chosen % CHANNELS_AT_A_TIME);
  const count = Math.min(CHANNELS_AT_A_TIME, all - first);
  const side = count === 1 ? 512 : count <= 4 ? 256 : 128;
  const atChannel = (others: number[], channel: number): number[] =>
    others.map((other, axis) => (axis === channels ? channel : other));
  const ones = shape.map(() => 1);
  const [rows, columns] = [shape[axes.rows], shape[axes.columns]];
  const starts = atChannel(onAxes(cursor, axes, 0, 0), first);
  const counts = atChannel(onAxes(ones, axes, rows, columns), count);
  const { value, refusal, isStale } = useAnswer(
    holder,
    'valueSample',
    source,
    Uint32Array.from(starts),
    Uint32Array.from(counts),
    side,
  );
  // A stale answer has another layout, so the planes stay as they are until the new one comes.
  const latest = useRef<Plane[]>([]);
  latest.current = useMemo(() => {
    if (!value || isStale) return latest.current;
    const thinned = counts.map((length) => Math.ceil(length / Math.ceil(length / side)));
    return planesOf(value, thinned, axes, channels, first);
  }, [value, isStale]);

  function open(event: MouseEvent, channel: number): void {
    const box = (event.currentTarget as Element).querySelector('canvas')?.getBoundingClientRect();
    const along = (share: number, length: number): number => clamp(Math.floor(share * length), 0, length - 1);
    // A click from the keyboard has no place in the picture.
    const at =
      box && event.detail > 0
        ? onAxes(
            cursor,
            axes,
            along((event.clientY - box.top) / box.height, rows),
            along((event.clientX - box.left) / box.width, columns),
          )
        : cursor;
    onMove(atChannel(at, channel));
    onOpen();
  }

  const turn = (by: number) => () => onMove(atChannel(cursor, first + by * CHANNELS_AT_A_TIME));
  return (
    <>
      {refusal && <p class="constant-note">{refusal}</p>}
      <ul
        class="pictures"
        aria-label="Channels"
        aria-busy={isStale}
        data-few={count <= 4}
        style={{ '--aspect': clamp(columns / rows, 1 / 3, 4) }}
      >
        {latest.current.map((plane) => (
          <li key={plane.channel}>
            <button
              type="button"
              title="Black is its least value, and white its greatest. Click for the numbers."
              onClick={(event) => open(event, plane.channel)}
            >
              <Picture plane={plane} />
              <span>
                {channels >= 0 && <b>{plane.channel}: </b>}
                {rangeOf(plane)}
              </span>
            </button>
          </li>
        ))}
      </ul>
      <div class="slicer-bar pictures-bar">
        {children}
        {all > count && (
          <span class="pictures-pages">
            <IconButton
              icon="previous"
              label="Earlier channels"
              isDisabled={first === 0}
              onClick={turn(-1)}
            />
            Channels {formatNumber(first)} to {formatNumber(first + count - 1)} of {formatNumber(all)}
            <IconButton
              icon="next"
              label="Later channels"
              isDisabled={first + count === all}
              onClick={turn(1)}
            />
          </span>
        )}
      </div>
    </>
  );
}

function Picture({ plane }: { plane: Plane }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    canvas.current?.getContext('2d')?.putImageData(paintPlane(plane), 0, 0);
  }, [plane]);
  return <canvas ref={canvas} width={plane.width} height={plane.height} />;
}

function rangeOf({ least, greatest }: Plane): string {
  const short = (number: number): string => rounded(number, 2);
  if (least > greatest) return 'not finite';
  return least === greatest ? `all ${short(least)}` : `${short(least)} to ${short(greatest)}`;
}
