// The whole graph as a strip. Changes are ticked on its left edge, and problems and a tint's marks on its right.
import { type Bounds, middleOf } from '../bounds';
import type { Picture } from '../picture';
import { shadeIn } from '../tint';
import type { RenderedView } from '../viewer';

export const MAP_WIDTH = 52;
export const MAP_PADDING = 6;
const TICK_WIDTH = 6;
const MIN_TICK_HEIGHT = 3;
const GRAPH_WIDTH = MAP_WIDTH - 2 * TICK_WIDTH;
const MAX_SCALE = 0.14;

/** Map pixels for each unit of the scene. The axes differ, since a graph is far taller than wide. */
export interface MapScale {
  x: number;
  y: number;
  left: number;
  height: number;
}

export function mapScale({ scene }: Picture, room: number): MapScale {
  const x = Math.min(GRAPH_WIDTH / scene.width, MAX_SCALE);
  const y = Math.min((room - 2 * MAP_PADDING) / scene.height, MAX_SCALE);
  return {
    x,
    y,
    left: (MAP_WIDTH - x * scene.width) / 2,
    height: Math.round(y * scene.height) + 2 * MAP_PADDING,
  };
}

/** Keeps the graph's bitmap, so that a new selection paints only the marks. */
export class MinimapPainter {
  readonly #bitmap = document.createElement('canvas');
  #painted: Pick<RenderedView, 'picture' | 'theme' | 'tint'> | null = null;

  paint(canvas: HTMLCanvasElement, rendered: RenderedView, scale: MapScale): void {
    const { picture, theme, tint } = rendered;
    const context = reset(canvas, scale);
    const isCurrent =
      this.#painted?.picture === picture && this.#painted.theme === theme && this.#painted.tint === tint;
    if (!isCurrent || this.#bitmap.height !== canvas.height)
      paintGraph(reset(this.#bitmap, scale), rendered, scale);
    this.#painted = { picture, theme, tint };
    context.drawImage(this.#bitmap, 0, 0, MAP_WIDTH, scale.height);
    paintMarks(context, rendered, scale);
  }
}

function reset(canvas: HTMLCanvasElement, { height }: MapScale): CanvasRenderingContext2D {
  canvas.width = Math.round(MAP_WIDTH * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d');
  if (!context) throw new Error('This browser cannot draw on a canvas.');
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function paintGraph(
  context: CanvasRenderingContext2D,
  { picture, theme, tint }: RenderedView,
  scale: MapScale,
): void {
  context.fillStyle = context.strokeStyle = theme('map');
  context.lineWidth = 0.6;
  // If each pane has its own layout, only one is drawn, since the two together would be a blur.
  const hidden = picture.hasSeparateLayouts ? 'after' : null;
  for (const edge of picture.edges.search(picture.bounds, 1 / scale.y)) {
    if (picture.edgeLook(edge).pane !== hidden) strokeEdge(context, picture, edge, scale);
  }
  for (const node of picture.nodes.sample(picture.bounds, 1 / scale.y, 4 / scale.x)) {
    const { pane } = picture.nodeLook(node);
    if (pane === hidden) continue;
    const shade = shadeIn(picture, tint, node, pane === 'before' ? pane : 'after');
    context.fillStyle = theme(shade ? `tint-${shade.name}` : 'map');
    context.fillRect(...onMap(picture.nodes.bounds(node), scale, 1));
  }
}

function paintMarks(context: CanvasRenderingContext2D, rendered: RenderedView, scale: MapScale): void {
  const { picture, theme, flags, marked, selected, traces } = rendered;
  const mark = (colour: string, places: Bounds[], tickLeft?: number): void => {
    context.fillStyle = colour;
    // Thousands of marks may fall on one pixel, which is filled only once.
    const filled = new Set<number>();
    for (const place of places) {
      const [x, y, width, height] = onMap(place, scale, MIN_TICK_HEIGHT);
      const pixel = Math.round(y) * MAP_WIDTH + Math.round(tickLeft ?? x);
      if (filled.has(pixel)) continue;
      filled.add(pixel);
      context.fillRect(tickLeft ?? x, y, tickLeft === undefined ? width : TICK_WIDTH, height);
    }
  };
  const boxes = (nodes: number[]): Bounds[] => nodes.map((node) => picture.nodes.bounds(node));
  const having = (status: string): Bounds[] =>
    boxes(picture.changes.nodes.filter((node) => picture.nodeLook(node).status === status));
  const flagged = (severity: string): Bounds[] =>
    boxes([...flags.keys()].filter((node) => flags.get(node) === severity));
  const labels = picture.changes.labels.map((label) => picture.labels.bounds(label));

  mark(theme('removed'), having('removed'), 0);
  mark(theme('changed'), [...having('changed'), ...boxes(picture.written), ...labels], 0);
  mark(theme('added'), having('added'), 0);
  for (const [name, nodes] of Map.groupBy(marked.after.keys(), (node) => marked.after.get(node)?.name))
    mark(theme(`tint-${name}`), boxes(nodes), MAP_WIDTH - TICK_WIDTH);
  mark(theme('warning'), flagged('warning'), MAP_WIDTH - TICK_WIDTH);
  mark(theme('error'), flagged('error'), MAP_WIDTH - TICK_WIDTH);

  context.strokeStyle = theme('selected');
  context.lineWidth = 1.2;
  for (const edge of selected.edges) {
    const { top, bottom } = picture.edges.bounds(edge);
    if ((bottom - top) * scale.y >= 1) strokeEdge(context, picture, edge, scale);
  }
  const ends = Object.values(traces).flatMap(({ producers, readers }) => [...producers, ...readers]);
  mark(theme('selected'), boxes([...selected.nodes, ...ends]));
}

function strokeEdge(
  context: CanvasRenderingContext2D,
  picture: Picture,
  edge: number,
  scale: MapScale,
): void {
  const { x0, y0, bendTop, bendBottom, x1, y1 } = picture.curve(edge);
  context.beginPath();
  for (const [x, y] of [
    [x0, y0],
    [x0, bendTop],
    [x1, bendBottom],
    [x1, y1],
  ]) {
    context.lineTo(scale.left + x * scale.x, MAP_PADDING + y * scale.y);
  }
  context.stroke();
}

function onMap(bounds: Bounds, scale: MapScale, least: number): [number, number, number, number] {
  const width = Math.max((bounds.right - bounds.left) * scale.x, 2 * least);
  const height = Math.max((bounds.bottom - bounds.top) * scale.y, least);
  const [x, y] = middleOf(bounds);
  return [scale.left + x * scale.x - width / 2, MAP_PADDING + y * scale.y - height / 2, width, height];
}
