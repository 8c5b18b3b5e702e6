import { pointer, pointers, select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity } from 'd3-zoom';
import { clamp } from '../ui/math';

/** Positions and distances are in CSS pixels on the canvas. */
export interface GestureHandlers {
  pan(dx: number, dy: number): void;
  zoom(factor: number, about?: [number, number]): void;
  /** Called with the point under the pointer, or with null when the pointer leaves or drags. */
  hover(point: [number, number] | null): void;
  click(point: [number, number], isFinger: boolean): void;
}

export const ZOOM_STEP = 1.4;
const LINE_PIXELS = 16;

export function listenForGestures(canvas: HTMLCanvasElement, on: GestureHandlers, signal: AbortSignal): void {
  const target = select(canvas);
  const pixels = (event: WheelEvent): number => [1, LINE_PIXELS, canvas.clientHeight][event.deltaMode];

  // The camera zooms its two axes differently, so it takes only the change in d3's transform, and not the transform.
  let last = zoomIdentity;
  const behaviour = zoom<HTMLCanvasElement, unknown>()
    .clickDistance(4)
    .touchable(true)
    .filter((event: MouseEvent) => (event.type === 'wheel' ? isZooming(event) : !event.button))
    // A pinch sends many small steps, and a mouse wheel a few large ones.
    .wheelDelta((event: WheelEvent) => clamp(-event.deltaY * pixels(event) * 0.015, -0.4, 0.4))
    .on('zoom', ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      if (!sourceEvent) return;
      const [[x, y] = [0, 0]] = pointers(sourceEvent, canvas);
      const [oldX, oldY] = last.apply(transform.invert([x, y]));
      const factor = transform.k / last.k;
      last = transform;
      if (factor !== 1) on.zoom(factor, [oldX, oldY]);
      on.pan(x - oldX, y - oldY);
    })
    // Left to grow from gesture to gesture, d3's transform would lose its precision.
    .on('end', ({ sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      last = zoomIdentity;
      if (sourceEvent) behaviour.transform(target, zoomIdentity);
    });
  target.call(behaviour).on('dblclick.zoom', null);
  signal.addEventListener('abort', () => target.on('.zoom', null));

  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    if (isZooming(event)) return;
    const [dx, dy] = [event.deltaX * pixels(event), event.deltaY * pixels(event)];
    if (event.shiftKey && dx === 0) on.pan(-dy, 0);
    else on.pan(-dx, -dy);
  };
  const onMove = (event: PointerEvent): void => on.hover(event.buttons ? null : pointer(event, canvas));
  canvas.addEventListener('wheel', onWheel, { signal, passive: false });
  // The minimap and the markers lie over the canvas, and must not stop the wheel.
  const passOn = (event: WheelEvent): void => {
    if (event.target === canvas) return;
    event.preventDefault();
    canvas.dispatchEvent(new WheelEvent(event.type, event));
  };
  canvas.parentElement?.addEventListener('wheel', passOn, { signal, passive: false });
  canvas.addEventListener('pointermove', onMove, { signal });
  canvas.addEventListener('pointerleave', () => on.hover(null), { signal });
  // Not every browser's click event has a pointer type, so the press before it records that.
  let isFinger = false;
  const onPress = ({ pointerType }: PointerEvent): void => {
    isFinger = pointerType === 'touch';
  };
  canvas.addEventListener('pointerdown', onPress, { signal });
  canvas.addEventListener('click', (event) => on.click(pointer(event, canvas), isFinger), { signal });
}

function isZooming(event: MouseEvent): boolean {
  return event.ctrlKey || event.metaKey;
}
