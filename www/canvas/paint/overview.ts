// Paints the graph at a low zoom. Nodes are coloured bars, and changed or selected ones stay large enough to find.
import type { Severity } from '../../lib';
import type { Bounds } from '../bounds';
import { isInPane, subjectKind } from '../picture';
import { paintFlag } from './flags';
import { type Painter, paintedArea } from './painter';
import { tintColour } from './tint';

const MIN_BAR_HEIGHT = 1.5;
const MARK_OUTSET = 3;
const TRACE_OUTSET = 1.5;
const UNTRACED_ALPHA = 0.3;
const DOT_GAP = 9;
const DOT_RADIUS = 3;
const FLAG_SPACING = 14;
const BAR_COLOURS = { node: null, tensor: 'line', group: 'map' } as const;

type Box = [x: number, y: number, width: number, height: number];

/** Paints in screen pixels. */
export function paintOverview(painter: Painter): void {
  const { context, picture, theme, side, zoom, zoomX } = painter;
  // A bar is too small for an outline, so the selected tensor's ends stand out by fading the other bars.
  context.globalAlpha = painter.traced.size > 0 ? UNTRACED_ALPHA : 1;
  for (const node of picture.nodes.sample(paintedArea(painter), MIN_BAR_HEIGHT / zoom, 16 / zoomX)) {
    const look = picture.nodeLook(node);
    if (!isInPane(look, side)) continue;
    context.fillStyle = tintColour(painter, node) ?? theme(BAR_COLOURS[subjectKind(look.kind)] ?? look.kind);
    context.fillRect(...onScreen(painter, picture.nodes.bounds(node), 0));
  }
  context.globalAlpha = 1;
  paintMarked(painter);

  let lastTop = Number.NEGATIVE_INFINITY;
  context.fillStyle = theme('changed');
  for (const label of picture.changes.labels) {
    const bounds = picture.labels.bounds(label);
    if (Math.abs(bounds.top - lastTop) * zoom < 2 || !isInView(painter, bounds)) continue;
    lastTop = bounds.top;
    context.fillRect(...onScreen(painter, bounds, 0));
  }

  context.fillStyle = theme('selected');
  for (const [, box] of spaced(painter, painter.traced, TRACE_OUTSET)) context.fillRect(...box);
  context.lineWidth = 2;
  for (const nodes of [picture.changes.nodes, painter.selected.nodes]) {
    for (const [node, box] of spaced(painter, nodes, MARK_OUTSET)) {
      const { status } = picture.nodeLook(node);
      context.strokeStyle = theme(
        status === 'same' || painter.selected.nodes.has(node) ? 'selected' : status,
      );
      context.setLineDash(status === 'removed' ? [4, 2] : []);
      context.strokeRect(...box);
    }
  }
  context.setLineDash([]);
  paintFlags(painter);
}

/** A bar that the tint marks is larger than the rest, and has a dot before it. */
function paintMarked(painter: Painter): void {
  const { context, marked, side, theme } = painter;
  for (const [node, [x, y, width, height]] of spaced(painter, marked[side].keys(), 1)) {
    context.fillStyle = theme(`tint-${marked[side].get(node)?.name}`);
    context.fillRect(x, y, width, height);
    context.beginPath();
    context.arc(x - DOT_GAP, y + height / 2, DOT_RADIUS, 0, 2 * Math.PI);
    context.fill();
  }
}

/** The nodes in view with their boxes on screen, without any that would be hidden behind the one before. */
function spaced(painter: Painter, nodes: Iterable<number>, outset: number): [number, Box][] {
  const kept: [number, Box][] = [];
  let lastTop = Number.NEGATIVE_INFINITY;
  for (const node of nodes) {
    const bounds = painter.picture.nodes.bounds(node);
    if (!isInView(painter, bounds) || !isInPane(painter.picture.nodeLook(node), painter.side)) continue;
    const isSliver = (bounds.bottom - bounds.top) * painter.zoom < MIN_BAR_HEIGHT;
    if (isSliver && bounds.top !== lastTop && Math.abs(bounds.top - lastTop) * painter.zoom < 2) continue;
    lastTop = bounds.top;
    kept.push([node, onScreen(painter, bounds, outset)]);
  }
  return kept;
}

/** Paints at most one flag in each small square of the screen. An error wins over a warning. A marked bar needs none. */
function paintFlags(painter: Painter): void {
  const squares = new Map<string, [Severity, number, number]>();
  for (const [node, severity] of painter.flags) {
    if (painter.marked[painter.side].has(node)) continue;
    const bounds = painter.picture.nodes.bounds(node);
    if (!isInView(painter, bounds) || !isInPane(painter.picture.nodeLook(node), painter.side)) continue;
    const [x, y, width] = onScreen(painter, bounds, 0);
    const square = `${Math.round((x + width) / FLAG_SPACING)} ${Math.round(y / FLAG_SPACING)}`;
    if (squares.get(square)?.[0] !== 'error') squares.set(square, [severity, x + width, y]);
  }
  for (const flag of squares.values()) paintFlag(painter, ...flag);
}

function isInView({ view }: Painter, bounds: Bounds): boolean {
  return bounds.bottom >= view.top && bounds.top <= view.bottom;
}

function onScreen({ view, zoom, zoomX }: Painter, bounds: Bounds, outset: number): Box {
  return [
    (bounds.left - view.left) * zoomX - outset,
    (bounds.top - view.top) * zoom - outset,
    Math.max((bounds.right - bounds.left) * zoomX, 1) + 2 * outset,
    Math.max((bounds.bottom - bounds.top) * zoom, MIN_BAR_HEIGHT) + 2 * outset,
  ];
}
