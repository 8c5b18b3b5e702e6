import { isInPane, isPill, subjectKind } from '../picture';
import { paintFlag } from './flags';
import { isLegible, type Painter, paintedArea } from './painter';
import { paintFoldSign } from './signs';
import { paintTintLabel, shadeOf, tintColour } from './tint';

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

function nodesInView(painter: Painter): [number, Box][] {
  const { picture, view } = painter;
  const found = picture.nodes.search(paintedArea(painter));
  return found
    .filter((node) => isInPane(picture.nodeLook(node), painter.side))
    .map((node) => {
      const { left, top, right, bottom } = picture.nodes.bounds(node);
      const [width, height] = [right - left, bottom - top];
      const corner = isPill(picture.nodeLook(node).kind) ? height / 2 : CORNER;
      return [node, { x: left - view.left, y: top - view.top, width, height, corner }];
    });
}

/** The frames around what a step touched, and around a tensor's ends. They go under the edges, to leave the arrowheads whole. */
export function paintHalos(painter: Painter): void {
  for (const [node, box] of nodesInView(painter)) {
    const { status } = painter.picture.nodeLook(node);
    if (painter.traced.has(node) && !painter.selected.nodes.has(node)) {
      trace(painter, box, (status === 'same' ? 0 : 4) + 5 / Math.min(painter.zoom, 1));
      fill(painter, painter.theme('traced'));
      outline(painter, painter.theme('selected'), 1 / Math.min(painter.zoom, 1));
    }
    if (status === 'same') continue;
    trace(painter, box, 4);
    fill(painter, painter.theme(`${status}-soft`));
    outline(painter, painter.theme(status), 1.5, status === 'removed' ? [5, 3] : []);
  }
}

/** Paints all the text of one font before the next, since changing the font is slow. */
export function paintNodes(painter: Painter): void {
  const { picture, textWriter, theme } = painter;
  const { titleSize, textSize } = picture.scene.metrics;
  const placed = nodesInView(painter);
  for (const [node, box] of placed) {
    if (picture.nodeLook(node).kind === 'group') paintGroup(painter, node, box);
    else paintCard(painter, node, box);
  }
  if (isLegible(painter, textSize - 1)) {
    textWriter.setFont(`${textSize}px ${theme('font')}`);
    for (const [node, box] of placed) paintBodyText(painter, node, box);
  }
  if (isLegible(painter, titleSize)) {
    textWriter.setFont(`600 ${titleSize}px ${theme('font')}`);
    for (const [node, box] of placed) paintTitle(painter, node, box);
  }
  textWriter.setFont(`700 ${titleSize}px ${theme('font')}`);
  for (const [node, box] of placed) paintMarks(painter, node, box);
  if (!painter.tint || !isLegible(painter, textSize)) return;
  textWriter.setFont(`${textSize}px ${theme('font')}`);
  for (const [node, box] of placed) paintTintLabel(painter, node, box.x + box.width - BADGE_RADIUS, box.y);
}

function trace({ context }: Painter, { x, y, width, height, corner }: Box, outset: number): void {
  context.beginPath();
  context.roundRect(x - outset, y - outset, width + 2 * outset, height + 2 * outset, corner + outset);
}

function fill({ context }: Painter, colour: string): void {
  context.fillStyle = colour;
  context.fill();
}

function outline({ context }: Painter, colour: string, width: number, dashes: number[] = []): void {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

function paintCard(painter: Painter, node: number, box: Box): void {
  const { context, picture, theme } = painter;
  const { headerHeight, footerHeight } = picture.scene.metrics;
  const { kind } = picture.nodeLook(node);
  const hasBody = box.height > headerHeight;
  const tinted = tintColour(painter, node);
  trace(painter, box, -0.5);
  fill(painter, hasBody ? theme('card') : (tinted ?? theme(kind)));
  if (hasBody || isPill(kind)) outline(painter, theme(hasBody ? 'outline' : 'line'), 1);
  if (!hasBody) return;
  context.beginPath();
  context.roundRect(box.x, box.y, box.width, headerHeight, [CORNER, CORNER, 0, 0]);
  fill(painter, tinted ?? theme(kind));
  if (picture.scene.nodeFooters[node] === 0) return;
  context.beginPath();
  context.roundRect(box.x, box.y + box.height - footerHeight, box.width, footerHeight, [
    0,
    0,
    CORNER,
    CORNER,
  ]);
  fill(painter, theme(tinted ? 'group' : 'activation'));
}

/** Paints a closed group as a stack of sheets with a plus sign. */
function paintGroup(painter: Painter, node: number, box: Box): void {
  const { context, picture, theme } = painter;
  const { headerHeight } = picture.scene.metrics;
  for (const drop of [...SHEETS, 0]) {
    trace(
      painter,
      { ...box, x: box.x + 1.5 * drop, width: box.width - 3 * drop, height: box.height + drop },
      -0.5,
    );
    fill(painter, theme(drop > 0 ? 'group' : 'card'));
    outline(painter, theme('group-outline'), 1);
  }
  context.beginPath();
  context.roundRect(box.x + 1, box.y + 1, box.width - 2, headerHeight - 2, [CORNER - 1, CORNER - 1, 0, 0]);
  fill(painter, tintColour(painter, node) ?? theme('group'));
  paintFoldSign(
    painter,
    'plus',
    box.x + SIGN_ROOM + 1,
    box.y + headerHeight / 2,
    tintColour(painter, node, 'on-'),
  );
}

function paintTitle(painter: Painter, node: number, box: Box): void {
  const { context, textWriter, picture, theme } = painter;
  const { strings, nodeTitles, metrics } = picture.scene;
  const subject = subjectKind(picture.nodeLook(node).kind);
  const indent = subject === 'group' ? SIGN_ROOM : 0;
  const [x, y] = [box.x + (box.width + indent) / 2, box.y + metrics.headerHeight / 2 + 0.5];
  context.fillStyle = tintColour(painter, node, 'on-') ?? theme(subject === 'node' ? 'on-header' : 'text');
  textWriter.write(strings[nodeTitles[node]], x, y, box.width - 2 * metrics.padding - indent, 'center');
}

function paintBodyText(painter: Painter, node: number, box: Box): void {
  const { context, textWriter, picture, theme } = painter;
  const { strings, rowNames, rowValues, nodeFooters, metrics } = picture.scene;
  const room = box.width - 2 * metrics.padding;
  const [first, end] = picture.rowsOf(node);
  for (let row = first; row < end; row++) {
    const top = box.y + metrics.headerHeight + metrics.rowMargin + (row - first) * metrics.rowHeight;
    const isSelected = painter.selected.rows.has(row);
    const isHovered = painter.hovered.rows.has(row);
    if (isSelected || isHovered || picture.scene.rowChanges[row]) {
      context.beginPath();
      context.roundRect(box.x + 3, top, box.width - 6, metrics.rowHeight, 3);
      fill(painter, theme(isSelected ? 'selected-soft' : isHovered ? 'hovered' : 'changed-soft'));
      if (isSelected) outline(painter, theme('selected'), 1);
    }
    const [name, value] = [strings[rowNames[row]], strings[rowValues[row]]];
    const [nameWidth, valueWidth] = [textWriter.width(name), textWriter.width(value)];
    // When the name and the value are too long together, both are cut in proportion.
    const nameRoom = ((room - ROW_GAP) * nameWidth) / (nameWidth + valueWidth);
    const y = top + metrics.rowHeight / 2 + 0.5;
    context.fillStyle = theme('muted');
    textWriter.write(name, box.x + metrics.padding, y, nameRoom, 'left');
    context.fillStyle = theme(picture.scene.rowCallees[row] >= 0 ? 'selected' : 'text');
    textWriter.write(value, box.x + box.width - metrics.padding, y, room - ROW_GAP - nameRoom, 'right');
  }
  if (nodeFooters[node] === 0) return;
  const y = box.y + box.height - metrics.footerHeight / 2 + 0.5;
  context.fillStyle = theme(
    picture.nodeLook(node).kind === 'group' || shadeOf(painter, node) ? 'muted' : 'on-header',
  );
  textWriter.write(strings[nodeFooters[node]], box.x + box.width / 2, y, room, 'center');
}

/** The top left corner tells what a step did, and the top right is for what is wrong with the node. */
function paintMarks(painter: Painter, node: number, box: Box): void {
  const { theme } = painter;
  const { kind, status } = painter.picture.nodeLook(node);
  const isSelected = painter.selected.nodes.has(node);
  if (isSelected || painter.hovered.nodes.has(node)) {
    trace(painter, box, status === 'same' ? 2.5 : 7);
    outline(
      painter,
      theme(isSelected ? 'selected' : 'line'),
      (isSelected ? 2 : 1.5) / Math.min(painter.zoom, 1),
    );
  }
  if (status !== 'same') paintBadge(painter, box.x - 3, box.y - 3, STATUS_SIGNS[status], theme(status));
  const severity = painter.flags.get(node);
  if (severity) paintFlag(painter, severity, box.x + box.width, box.y);
  else if (kind === 'unknown') paintBadge(painter, box.x + box.width, box.y, '?', theme('changed'));
}

function paintBadge(painter: Painter, x: number, y: number, sign: string, colour: string): void {
  const { context, theme } = painter;
  context.beginPath();
  context.arc(x, y, BADGE_RADIUS, 0, 2 * Math.PI);
  fill(painter, colour);
  outline(painter, theme('background'), 1.5);
  context.fillStyle = theme('on-status');
  painter.textWriter.write(sign, x, y + 0.5, 2 * BADGE_RADIUS, 'center');
}
