// From far away: nodes are bars of their colour, and whatever changed or is selected stays large enough to find.
import type { Bounds } from '../bounds';
import { isInPane, isPill } from '../picture';
import { type Brush, paintedArea } from './brush';

const LEAST_BAR_HEIGHT = 1.5;
const MARK_OUTSET = 3;

/** Paints in screen pixels. */
export function paintOverview(brush: Brush): void {
  const { context, picture, theme, side, zoom, zoomX } = brush;
  for (const node of picture.nodes.sample(paintedArea(brush), LEAST_BAR_HEIGHT / zoom, 16 / zoomX)) {
    const look = picture.nodeLook(node);
    if (!isInPane(look, side)) continue;
    context.fillStyle = theme(isPill(look.kind) ? 'line' : look.kind);
    context.fillRect(...onScreen(brush, picture.nodes.bounds(node), 0));
  }

  let lastTop = Number.NEGATIVE_INFINITY;
  context.fillStyle = theme('changed');
  for (const label of picture.changes.labels) {
    const bounds = picture.labels.bounds(label);
    if (Math.abs(bounds.top - lastTop) * zoom < 2 || !isInView(brush, bounds)) continue;
    lastTop = bounds.top;
    context.fillRect(...onScreen(brush, bounds, 0));
  }

  context.lineWidth = 2;
  for (const node of [...picture.changes.nodes, ...brush.selected.nodes]) {
    const [look, bounds] = [picture.nodeLook(node), picture.nodes.bounds(node)];
    if (!isInPane(look, side) || !isInView(brush, bounds)) continue;
    const isSelected = brush.selected.nodes.has(node);
    context.strokeStyle = theme(look.status === 'same' || isSelected ? 'selected' : look.status);
    context.setLineDash(look.status === 'removed' ? [4, 2] : []);
    context.strokeRect(...onScreen(brush, bounds, MARK_OUTSET));
  }
  context.setLineDash([]);
}

function isInView({ view }: Brush, bounds: Bounds): boolean {
  return bounds.bottom >= view.top && bounds.top <= view.bottom;
}

function onScreen(
  { view, zoom, zoomX }: Brush,
  bounds: Bounds,
  outset: number,
): [number, number, number, number] {
  return [
    (bounds.left - view.left) * zoomX - outset,
    (bounds.top - view.top) * zoom - outset,
    Math.max((bounds.right - bounds.left) * zoomX, 1) + 2 * outset,
    Math.max((bounds.bottom - bounds.top) * zoom, LEAST_BAR_HEIGHT) + 2 * outset,
  ];
}
