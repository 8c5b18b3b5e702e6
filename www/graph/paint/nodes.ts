import { isInPane, isPill, subjectKind } from '../picture';
import { type Brush, isLegible, paintedArea } from './brush';
import { paintFlag } from './flags';
import { heatColour, heatOf, paintHeatLabel } from './heat';
import { paintFoldSign } from './signs';

const CORNER = 6;
const BADGE_RADIUS = 8;
const ROW_GAP = 8;
/** How far each sheet under a closed group sticks out, the lowest first. */
const SHEETS = [6, 3];
const SIGN_ROOM = 11;
const STATUS_SIGNS = { removed: '−', added: '+', changed: '~' };

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
  corner: number;
}

function nodesInView(brush: Brush): [number, Box][] {
  const { picture, view } = brush;
  const found = picture.nodes.search(paintedArea(brush));
  return found
    .filter((node) => isInPane(picture.nodeLook(node), brush.side))
    .map((node) => {
      const { left, top, right, bottom } = picture.nodes.bounds(node);
      const [width, height] = [right - left, bottom - top];
      const corner = isPill(picture.nodeLook(node).kind) ? height / 2 : CORNER;
      return [node, { x: left - view.left, y: top - view.top, width, height, corner }];
    });
}

/** The frames around what a step touched, and around a tensor's ends. They go under the edges, to leave the arrowheads whole. */
export function paintHalos(brush: Brush): void {
  for (const [node, box] of nodesInView(brush)) {
    const { status } = brush.picture.nodeLook(node);
    if (brush.traced.has(node) && !brush.selected.nodes.has(node)) {
      trace(brush, box, (status === 'same' ? 0 : 4) + 5 / Math.min(brush.zoom, 1));
      fill(brush, brush.theme('traced'));
      outline(brush, brush.theme('selected'), 1 / Math.min(brush.zoom, 1));
    }
    if (status === 'same') continue;
    trace(brush, box, 4);
    fill(brush, brush.theme(`${status}-soft`));
    outline(brush, brush.theme(status), 1.5, status === 'removed' ? [5, 3] : []);
  }
}

/** Goes pass by pass, since changing the font is slow. */
export function paintNodes(brush: Brush): void {
  const { picture, lettering, theme } = brush;
  const { titleSize, textSize } = picture.scene.metrics;
  const placed = nodesInView(brush);
  for (const [node, box] of placed) {
    if (picture.nodeLook(node).kind === 'group') paintGroup(brush, node, box);
    else paintCard(brush, node, box);
  }
  if (isLegible(brush, textSize - 1)) {
    lettering.setFont(`${textSize}px ${theme('font')}`);
    for (const [node, box] of placed) paintBodyText(brush, node, box);
  }
  if (isLegible(brush, titleSize)) {
    lettering.setFont(`600 ${titleSize}px ${theme('font')}`);
    for (const [node, box] of placed) paintTitle(brush, node, box);
  }
  lettering.setFont(`700 ${titleSize}px ${theme('font')}`);
  for (const [node, box] of placed) paintMarks(brush, node, box);
  if (!brush.tint || !isLegible(brush, textSize)) return;
  lettering.setFont(`${textSize}px ${theme('font')}`);
  for (const [node, box] of placed) paintHeatLabel(brush, node, box.x + box.width - BADGE_RADIUS, box.y);
}

function trace({ context }: Brush, { x, y, width, height, corner }: Box, outset: number): void {
  context.beginPath();
  context.roundRect(x - outset, y - outset, width + 2 * outset, height + 2 * outset, corner + outset);
}

function fill({ context }: Brush, colour: string): void {
  context.fillStyle = colour;
  context.fill();
}

function outline({ context }: Brush, colour: string, width: number, dashes: number[] = []): void {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

function paintCard(brush: Brush, node: number, box: Box): void {
  const { context, picture, theme } = brush;
  const { headerHeight, footerHeight } = picture.scene.metrics;
  const { kind } = picture.nodeLook(node);
  const hasBody = box.height > headerHeight;
  const heat = heatColour(brush, node);
  trace(brush, box, -0.5);
  fill(brush, hasBody ? theme('card') : (heat ?? theme(kind)));
  if (hasBody || isPill(kind)) outline(brush, theme(hasBody ? 'outline' : 'line'), 1);
  if (!hasBody) return;
  context.beginPath();
  context.roundRect(box.x, box.y, box.width, headerHeight, [CORNER, CORNER, 0, 0]);
  fill(brush, heat ?? theme(kind));
  if (picture.scene.nodeFooters[node] === 0) return;
  context.beginPath();
  context.roundRect(box.x, box.y + box.height - footerHeight, box.width, footerHeight, [
    0,
    0,
    CORNER,
    CORNER,
  ]);
  fill(brush, theme(heat ? 'group' : 'activation'));
}

/** A stack of sheets, with a plus. */
function paintGroup(brush: Brush, node: number, box: Box): void {
  const { context, picture, theme } = brush;
  const { headerHeight } = picture.scene.metrics;
  for (const drop of [...SHEETS, 0]) {
    trace(
      brush,
      { ...box, x: box.x + 1.5 * drop, width: box.width - 3 * drop, height: box.height + drop },
      -0.5,
    );
    fill(brush, theme(drop > 0 ? 'group' : 'card'));
    outline(brush, theme('group-outline'), 1);
  }
  context.beginPath();
  context.roundRect(box.x + 1, box.y + 1, box.width - 2, headerHeight - 2, [CORNER - 1, CORNER - 1, 0, 0]);
  fill(brush, heatColour(brush, node) ?? theme('group'));
  paintFoldSign(
    brush,
    'plus',
    box.x + SIGN_ROOM + 1,
    box.y + headerHeight / 2,
    heatColour(brush, node, 'on-'),
  );
}

function paintTitle(brush: Brush, node: number, box: Box): void {
  const { context, lettering, picture, theme } = brush;
  const { strings, nodeTitles, metrics } = picture.scene;
  const subject = subjectKind(picture.nodeLook(node).kind);
  const indent = subject === 'group' ? SIGN_ROOM : 0;
  const [x, y] = [box.x + (box.width + indent) / 2, box.y + metrics.headerHeight / 2 + 0.5];
  context.fillStyle = heatColour(brush, node, 'on-') ?? theme(subject === 'node' ? 'on-header' : 'text');
  lettering.write(strings[nodeTitles[node]], x, y, box.width - 2 * metrics.padding - indent, 'center');
}

function paintBodyText(brush: Brush, node: number, box: Box): void {
  const { context, lettering, picture, theme } = brush;
  const { strings, rowNames, rowValues, nodeFooters, metrics } = picture.scene;
  const room = box.width - 2 * metrics.padding;
  const [first, end] = picture.rowsOf(node);
  for (let row = first; row < end; row++) {
    const top = box.y + metrics.headerHeight + metrics.rowMargin + (row - first) * metrics.rowHeight;
    const isSelected = brush.selected.rows.has(row);
    const isHovered = brush.hovered.rows.has(row);
    if (isSelected || isHovered || picture.scene.rowChanges[row]) {
      context.beginPath();
      context.roundRect(box.x + 3, top, box.width - 6, metrics.rowHeight, 3);
      fill(brush, theme(isSelected ? 'selected-soft' : isHovered ? 'hovered' : 'changed-soft'));
      if (isSelected) outline(brush, theme('selected'), 1);
    }
    const [name, value] = [strings[rowNames[row]], strings[rowValues[row]]];
    const [nameWidth, valueWidth] = [lettering.width(name), lettering.width(value)];
    // When both are too long, each gives up its share.
    const nameRoom = ((room - ROW_GAP) * nameWidth) / (nameWidth + valueWidth);
    const y = top + metrics.rowHeight / 2 + 0.5;
    context.fillStyle = theme('muted');
    lettering.write(name, box.x + metrics.padding, y, nameRoom, 'left');
    context.fillStyle = theme(picture.scene.rowCallees[row] >= 0 ? 'selected' : 'text');
    lettering.write(value, box.x + box.width - metrics.padding, y, room - ROW_GAP - nameRoom, 'right');
  }
  if (nodeFooters[node] === 0) return;
  const y = box.y + box.height - metrics.footerHeight / 2 + 0.5;
  context.fillStyle = theme(
    picture.nodeLook(node).kind === 'group' || heatOf(brush, node) ? 'muted' : 'on-header',
  );
  lettering.write(strings[nodeFooters[node]], box.x + box.width / 2, y, room, 'center');
}

/** The top left corner tells what a step did, and the top right is for what is wrong with the node. */
function paintMarks(brush: Brush, node: number, box: Box): void {
  const { theme } = brush;
  const { kind, status } = brush.picture.nodeLook(node);
  const isSelected = brush.selected.nodes.has(node);
  if (isSelected || brush.hovered.nodes.has(node)) {
    trace(brush, box, status === 'same' ? 2.5 : 7);
    outline(brush, theme(isSelected ? 'selected' : 'line'), (isSelected ? 2 : 1.5) / Math.min(brush.zoom, 1));
  }
  if (status !== 'same') paintBadge(brush, box.x - 3, box.y - 3, STATUS_SIGNS[status], theme(status));
  const severity = brush.flags.get(node);
  if (severity) paintFlag(brush, severity, box.x + box.width, box.y);
  else if (kind === 'unknown') paintBadge(brush, box.x + box.width, box.y, '?', theme('changed'));
}

function paintBadge(brush: Brush, x: number, y: number, sign: string, colour: string): void {
  const { context, theme } = brush;
  context.beginPath();
  context.arc(x, y, BADGE_RADIUS, 0, 2 * Math.PI);
  fill(brush, colour);
  outline(brush, theme('background'), 1.5);
  context.fillStyle = theme('on-status');
  brush.lettering.write(sign, x, y + 0.5, 2 * BADGE_RADIUS, 'center');
}
