// From far away: nodes are bars of their colour, and whatever changed or is selected stays large enough to find.
import type { Severity } from '../../wasm/fuselens';
import type { Bounds } from '../bounds';
import { isInPane, subjectKind } from '../picture';
import { type Brush, paintedArea } from './brush';
import { paintFlag } from './flags';
import { heatColour } from './heat';

const LEAST_BAR_HEIGHT = 1.5;
const MARK_OUTSET = 3;
const TRACE_OUTSET = 1.5;
const UNTRACED_ALPHA = 0.3;
const FLAG_SPACING = 14;
const BAR_COLOURS = { node: null, tensor: 'line', group: 'map' } as const;

type Box = [x: number, y: number, width: number, height: number];

/** Paints in screen pixels. */
export function paintOverview(brush: Brush): void {
  const { context, picture, theme, side, zoom, zoomX } = brush;
  // A bar is too small for an outline to set it apart, so the rest steps back.
  context.globalAlpha = brush.traced.size > 0 ? UNTRACED_ALPHA : 1;
  for (const node of picture.nodes.sample(paintedArea(brush), LEAST_BAR_HEIGHT / zoom, 16 / zoomX)) {
    const look = picture.nodeLook(node);
    if (!isInPane(look, side)) continue;
    context.fillStyle = heatColour(brush, node) ?? theme(BAR_COLOURS[subjectKind(look.kind)] ?? look.kind);
    context.fillRect(...onScreen(brush, picture.nodes.bounds(node), 0));
  }
  context.globalAlpha = 1;

  let lastTop = Number.NEGATIVE_INFINITY;
  context.fillStyle = theme('changed');
  for (const label of picture.changes.labels) {
    const bounds = picture.labels.bounds(label);
    if (Math.abs(bounds.top - lastTop) * zoom < 2 || !isInView(brush, bounds)) continue;
    lastTop = bounds.top;
    context.fillRect(...onScreen(brush, bounds, 0));
  }

  context.fillStyle = theme('selected');
  for (const [, box] of spaced(brush, brush.traced, TRACE_OUTSET)) context.fillRect(...box);
  context.lineWidth = 2;
  for (const nodes of [picture.changes.nodes, brush.selected.nodes]) {
    for (const [node, box] of spaced(brush, nodes, MARK_OUTSET)) {
      const { status } = picture.nodeLook(node);
      context.strokeStyle = theme(status === 'same' || brush.selected.nodes.has(node) ? 'selected' : status);
      context.setLineDash(status === 'removed' ? [4, 2] : []);
      context.strokeRect(...box);
    }
  }
  context.setLineDash([]);
  paintFlags(brush);
}

/** Those in view with their boxes on screen, less any that would hide behind the one before. */
function spaced(brush: Brush, nodes: Iterable<number>, outset: number): [number, Box][] {
  const kept: [number, Box][] = [];
  let lastTop = Number.NEGATIVE_INFINITY;
  for (const node of nodes) {
    const bounds = brush.picture.nodes.bounds(node);
    if (!isInView(brush, bounds) || !isInPane(brush.picture.nodeLook(node), brush.side)) continue;
    const isSliver = (bounds.bottom - bounds.top) * brush.zoom < LEAST_BAR_HEIGHT;
    if (isSliver && bounds.top !== lastTop && Math.abs(bounds.top - lastTop) * brush.zoom < 2) continue;
    lastTop = bounds.top;
    kept.push([node, onScreen(brush, bounds, outset)]);
  }
  return kept;
}

/** One in each small square of the screen, where an error wins. */
function paintFlags(brush: Brush): void {
  const squares = new Map<string, [Severity, number, number]>();
  for (const [node, severity] of brush.flags) {
    const bounds = brush.picture.nodes.bounds(node);
    if (!isInView(brush, bounds) || !isInPane(brush.picture.nodeLook(node), brush.side)) continue;
    const [x, y, width] = onScreen(brush, bounds, 0);
    const square = `${Math.round((x + width) / FLAG_SPACING)} ${Math.round(y / FLAG_SPACING)}`;
    if (squares.get(square)?.[0] !== 'error') squares.set(square, [severity, x + width, y]);
  }
  for (const flag of squares.values()) paintFlag(brush, ...flag);
}

function isInView({ view }: Brush, bounds: Bounds): boolean {
  return bounds.bottom >= view.top && bounds.top <= view.bottom;
}

function onScreen({ view, zoom, zoomX }: Brush, bounds: Bounds, outset: number): Box {
  return [
    (bounds.left - view.left) * zoomX - outset,
    (bounds.top - view.top) * zoom - outset,
    Math.max((bounds.right - bounds.left) * zoomX, 1) + 2 * outset,
    Math.max((bounds.bottom - bounds.top) * zoom, LEAST_BAR_HEIGHT) + 2 * outset,
  ];
}
