import { useEffect, useRef, useState } from 'preact/hooks';
import { clamp } from '../ui/math';
import { breadcrumbRoom } from './bands';
import { contains } from './bounds';
import { MIN_MAPPED_WIDTH } from './margins';
import { MAP_PADDING, MAP_WIDTH, type MapScale, MinimapPainter, mapScale } from './paint/minimap';
import type { RenderedView, Viewer } from './viewer';

/** The height that the pane keeps free above and below the map, including the zoom buttons. */
const ROOM_AROUND = matchMedia('(pointer: coarse)').matches ? 160 : 130;
const MIN_ROOM = 120;
const MIN_THUMB = 10;
/** The map is painted late, so that the graph reaches the screen first and a held key does not repaint it. */
const PAINT_DELAY_MS = 80;

export function Minimap({ viewer }: { viewer: Viewer }) {
  const rendered = viewer.rendered.value;
  if (!rendered || contains(rendered.view, rendered.picture.bounds)) return null;
  const room = rendered.pane.height - ROOM_AROUND - breadcrumbRoom(rendered.picture.scene);
  if (room < MIN_ROOM || rendered.pane.width < MIN_MAPPED_WIDTH || rendered.picture.nodes.count === 0)
    return null;
  return <MinimapStrip viewer={viewer} rendered={rendered} scale={mapScale(rendered.picture, room)} />;
}

/** The thumb is an element of its own, so that moving the view paints nothing here. */
function MinimapStrip({
  viewer,
  rendered,
  scale,
}: {
  viewer: Viewer;
  rendered: RenderedView;
  scale: MapScale;
}) {
  const { picture, view, theme, flags, tint, selected, traces } = rendered;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [painter] = useState(() => new MinimapPainter());
  /** During a drag: the offset from the pointer to the middle of the view, in scene coordinates. */
  const dragOffset = useRef<[number, number] | null>(null);
  useEffect(() => {
    const timer = setTimeout(
      () => canvas.current && painter.paint(canvas.current, rendered, scale),
      PAINT_DELAY_MS,
    );
    return () => clearTimeout(timer);
  }, [picture, theme, flags, tint, selected, traces, scale.height, devicePixelRatio]);

  const span = (start: number, end: number, size: number): [number, number] => {
    const [from, to] = [clamp(start, 0, size), clamp(end, 0, size)];
    const length = Math.max(to - from, MIN_THUMB);
    return [clamp((from + to - length) / 2, 0, size - length), length];
  };
  const [left, width] = span(scale.left + view.left * scale.x, scale.left + view.right * scale.x, MAP_WIDTH);
  const [top, height] = span(
    MAP_PADDING + view.top * scale.y,
    MAP_PADDING + view.bottom * scale.y,
    scale.height,
  );

  const toScene = ({ offsetX, offsetY }: PointerEvent): [number, number] => [
    (offsetX - scale.left) / scale.x,
    (offsetY - MAP_PADDING) / scale.y,
  ];
  const drag = (event: PointerEvent): void => {
    const [x, y] = toScene(event);
    if (dragOffset.current) viewer.lookAt(x + dragOffset.current[0], y + dragOffset.current[1]);
  };
  const press = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId);
    const [{ offsetX, offsetY }, [x, y]] = [event, toScene(event)];
    const isOnThumb = offsetX >= left && offsetX <= left + width && offsetY >= top && offsetY <= top + height;
    dragOffset.current = isOnThumb
      ? [(view.left + view.right) / 2 - x, (view.top + view.bottom) / 2 - y]
      : [0, 0];
    if (!isOnThumb) drag(event);
  };
  const release = (): void => {
    dragOffset.current = null;
  };

  return (
    <div class="graph-minimap" style={{ width: `${MAP_WIDTH}px`, height: `${scale.height}px` }}>
      <canvas
        ref={canvas}
        role="img"
        aria-label="Minimap"
        onPointerDown={press}
        onPointerMove={drag}
        onLostPointerCapture={release}
      />
      <div
        class="graph-thumb"
        style={{ translate: `${left}px ${top}px`, width: `${width}px`, height: `${height}px` }}
      />
    </div>
  );
}
