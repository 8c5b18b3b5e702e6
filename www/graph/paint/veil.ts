// What a cut leaves out steps back behind a veil of the background's colour.
import { isInPane, type Picture, subjectKind } from '../picture';
import { type Brush, paintedArea } from './brush';

const OPACITY = 0.72;
/** Covers a card's outline, and the sheets under a closed group. */
const OUTSETS = { node: 1, tensor: 1, group: 7 };

/** The ids of what stays clear. */
export type Unveiled = Record<keyof typeof OUTSETS, ReadonlySet<number>>;

export type Kept = Omit<Unveiled, 'group'>;

export function withGroups({ scene }: Picture, kept: Kept): Unveiled {
  return { ...kept, group: new Set(Array.from(kept.node, (id) => scene.hidingGroups[id])) };
}

/** Paints in screen pixels. */
export function paintVeil(brush: Brush): void {
  const { context, picture, view, zoom, zoomX, unveiled } = brush;
  if (!unveiled || brush.side === 'before') return;
  context.beginPath();
  for (const node of picture.nodes.search(paintedArea(brush))) {
    const look = picture.nodeLook(node);
    const kind = subjectKind(look.kind);
    if (!isInPane(look, brush.side) || unveiled[kind].has(picture.scene.nodeIds[node])) continue;
    const { left, top, right, bottom } = picture.nodes.bounds(node);
    const outset = OUTSETS[kind] * zoom + 0.5;
    const [x, y] = [(left - view.left) * zoomX - outset, (top - view.top) * zoom - outset];
    context.rect(x, y, (right - left) * zoomX + 2 * outset, (bottom - top) * zoom + 2 * outset);
  }
  context.globalAlpha = OPACITY;
  context.fillStyle = brush.theme('background');
  context.fill();
  context.globalAlpha = 1;
}
