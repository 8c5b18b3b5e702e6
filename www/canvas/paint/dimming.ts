// Dims nodes, such as those that a cut leaves out, by covering them with the background's colour.
import { isInPane, type Picture, subjectKind } from '../picture';
import { type Painter, paintedArea } from './painter';

const OPACITY = 0.72;
/** The cover reaches this far past a card, to hide its outline and the sheets under a closed group. */
const OUTSETS = { node: 1, tensor: 1, group: 7 };

/** The ids of the cards that are not dimmed. */
export type UndimmedCards = Record<keyof typeof OUTSETS, ReadonlySet<number>>;

export type Undimmed = Omit<UndimmedCards, 'group'>;

export function withGroups({ scene }: Picture, kept: Undimmed): UndimmedCards {
  return { ...kept, group: new Set(Array.from(kept.node, (id) => scene.hidingGroups[id])) };
}

/** Paints in screen pixels. */
export function paintDimming(painter: Painter): void {
  const { context, picture, view, zoom, zoomX, undimmed } = painter;
  if (!undimmed || painter.side === 'before') return;
  context.beginPath();
  for (const node of picture.nodes.search(paintedArea(painter))) {
    const look = picture.nodeLook(node);
    const kind = subjectKind(look.kind);
    if (!isInPane(look, painter.side) || undimmed[kind].has(picture.scene.nodeIds[node])) continue;
    const { left, top, right, bottom } = picture.nodes.bounds(node);
    const outset = OUTSETS[kind] * zoom + 0.5;
    const [x, y] = [(left - view.left) * zoomX - outset, (top - view.top) * zoom - outset];
    context.rect(x, y, (right - left) * zoomX + 2 * outset, (bottom - top) * zoom + 2 * outset);
  }
  context.globalAlpha = OPACITY;
  context.fillStyle = painter.theme('background');
  context.fill();
  context.globalAlpha = 1;
}
