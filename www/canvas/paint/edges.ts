import { clamp } from '../../ui/math';
import { isInPane } from '../picture';
import { type Painter, paintedArea } from './painter';

const ARROW_LENGTH = 7;
const ARROW_HALF_WIDTH = 3.5;
const MIN_ARROW_ZOOM = 0.35;
/** Edges shorter than this on screen are skipped, since they would only blur the nodes. */
const MIN_PIXELS = 1.5;
const DASHES = [5, 3];

/** Paints in screen pixels, so that lines keep their width when the two axes zoom differently. */
export function paintEdges(painter: Painter): void {
  const { picture, theme, side, zoom } = painter;
  const found = picture.edges.search(paintedArea(painter), MIN_PIXELS / zoom);
  const edges = found.filter((edge) => isInPane(picture.edgeLook(edge), side));
  const having = (status: string): number[] =>
    edges.filter((edge) => picture.edgeLook(edge).status === status);
  const width = Math.max(zoom, 0.8);
  const marked = (marks: Set<number>): number[] => edges.filter((edge) => marks.has(edge));
  stroke(painter, marked(painter.selected.edges), theme('traced'), 7 * width);
  stroke(painter, having('same'), theme('line'), 1.2 * width);
  stroke(painter, having('removed'), theme('removed'), 1.4 * width, DASHES);
  stroke(painter, having('added'), theme('added'), 2 * width);
  stroke(painter, marked(painter.hovered.edges), theme('text'), 2 * width);
  stroke(painter, marked(new Set(painter.blocker.edges)), theme('blocker'), 2.6 * width);
  stroke(painter, marked(painter.selected.edges), theme('selected'), 2.6 * width);
}

function stroke(
  painter: Painter,
  edges: number[],
  colour: string,
  width: number,
  dashes: number[] = [],
): void {
  const { context, picture, view, zoom, zoomX } = painter;
  const x = (sceneX: number): number => (sceneX - view.left) * zoomX;
  const y = (sceneY: number): number => (sceneY - view.top) * zoom;
  // An edge may be millions of pixels long, so its ends are clamped to just outside the view.
  const yNear = (sceneY: number): number => y(clamp(sceneY, view.top - 200, view.bottom + 200));
  const hasArrow = (edge: number): boolean =>
    zoom >= MIN_ARROW_ZOOM && picture.edgeLook(edge).kind === 'arrow';

  context.strokeStyle = colour;
  context.fillStyle = colour;
  context.lineWidth = width;
  // Caps close the hairline between the pieces of one edge.
  context.lineCap = dashes.length > 0 ? 'butt' : 'square';
  context.setLineDash(dashes.map((length) => length * Math.max(zoom, 0.6)));
  for (const edge of edges) {
    const { x0, y0, bendTop, bendBottom, x1, y1 } = picture.curve(edge);
    const middle = yNear((bendTop + bendBottom) / 2);
    // Each edge gets its own path, since a software canvas fills the whole box around a path.
    context.beginPath();
    context.moveTo(x(x0), yNear(y0));
    if (x0 !== x1) {
      context.lineTo(x(x0), yNear(bendTop));
      context.bezierCurveTo(x(x0), middle, x(x1), middle, x(x1), yNear(bendBottom));
    }
    context.lineTo(x(x1), yNear(hasArrow(edge) ? y1 - ARROW_LENGTH + 1 : y1));
    context.stroke();
    if (!hasArrow(edge)) continue;
    context.beginPath();
    context.moveTo(x(x1), y(y1));
    context.lineTo(x(x1 - ARROW_HALF_WIDTH), y(y1 - ARROW_LENGTH));
    context.lineTo(x(x1 + ARROW_HALF_WIDTH), y(y1 - ARROW_LENGTH));
    context.fill();
  }
  context.setLineDash([]);
  context.lineCap = 'butt';
}
