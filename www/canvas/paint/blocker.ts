// Marks what blocks a rewrite. A dashed frame and a caption set it apart from the selection by more than colour.
import { around, type Bounds } from '../bounds';
import type { Parts, Picture } from '../picture';
import type { Painter } from './painter';

const CAPTION = 'in the way';
const CAPTION_HEIGHT = 16;
const OUTSET = 5.5;

/** The boxes of the blocker's nodes and rows, or else of its label, or else of the end of its edge. */
export function placesOf(picture: Picture, { nodes, rows, labels, edges }: Parts): Bounds[] {
  const cards = [
    ...nodes.map((node) => picture.nodes.bounds(node)),
    ...rows.map((row) => rowBounds(picture, row)),
  ];
  if (cards.length > 0) return cards;
  if (labels.length > 0) return labels.map((label) => picture.labels.bounds(label));
  return edges.slice(-1).map((edge) => around(picture.curve(edge).x1, picture.curve(edge).y1, 4));
}

/** Paints in screen pixels, so that the blocker can be found at any zoom. */
export function paintBlocker(painter: Painter): void {
  const { context, textWriter, picture, theme, view, zoom, zoomX, blocker } = painter;
  const outset = blocker.nodes.length > 0 ? OUTSET : 2;
  for (const { left, top, right, bottom } of placesOf(picture, blocker)) {
    if (bottom < view.top || top > view.bottom) continue;
    const [x, y] = [(left - view.left) * zoomX - outset, (top - view.top) * zoom - outset];
    const [width, height] = [(right - left) * zoomX + 2 * outset, (bottom - top) * zoom + 2 * outset];
    context.strokeStyle = context.fillStyle = theme('blocker');
    context.lineWidth = 2;
    context.setLineDash([6, 3]);
    context.beginPath();
    context.roundRect(x, y, width, height, outset + 3);
    context.stroke();
    context.setLineDash([]);

    textWriter.setFont(`600 11px ${theme('font')}`);
    const [captionX, middle, room] = [x + width + 4, y + height / 2, textWriter.width(CAPTION) + 12];
    context.beginPath();
    context.roundRect(captionX, middle - CAPTION_HEIGHT / 2, room, CAPTION_HEIGHT, CAPTION_HEIGHT / 2);
    context.fill();
    context.fillStyle = theme('on-status');
    textWriter.write(CAPTION, captionX + room / 2, middle + 0.5, room, 'center');
  }
}

function rowBounds(picture: Picture, row: number): Bounds {
  const { headerHeight, rowMargin, rowHeight } = picture.scene.metrics;
  const node = picture.nodeOfRow(row);
  const card = picture.nodes.bounds(node);
  const top = card.top + headerHeight + rowMargin + (row - picture.rowsOf(node)[0]) * rowHeight;
  return { ...card, top, bottom: top + rowHeight };
}
