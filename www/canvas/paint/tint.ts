import { type Shade, shadeIn } from '../tint';
import type { Painter } from './painter';

const LABEL_HEIGHT = 14;
const LABEL_PADDING = 4;

export function shadeOf({ tint, side, picture }: Painter, node: number): Shade | undefined {
  return shadeIn(picture, tint, node, side);
}

/** If the graph is tinted, the colour of a card's header, or with the prefix `on-`, of the header's text. */
export function tintColour(painter: Painter, node: number, prefix: '' | 'on-' = ''): string | undefined {
  const shade = shadeOf(painter, node);
  return shade && painter.theme(`${prefix}tint-${shade.name}`);
}

/** Paints a card's label as a small tab on its top edge, ending at `right`. */
export function paintTintLabel(painter: Painter, node: number, right: number, top: number): void {
  const { context, textWriter, theme } = painter;
  const shade = shadeOf(painter, node);
  if (!shade?.label) return;
  const { name, label, isMarked } = shade;
  const width = textWriter.width(label) + 2 * LABEL_PADDING;
  const middle = top - 4;
  context.beginPath();
  context.roundRect(right - width, middle - LABEL_HEIGHT / 2, width, LABEL_HEIGHT, 4);
  context.fillStyle = theme(isMarked ? `tint-${name}` : 'card');
  context.fill();
  context.strokeStyle = theme(isMarked ? 'background' : 'outline');
  context.lineWidth = 1;
  context.stroke();
  context.fillStyle = theme(isMarked ? `on-tint-${name}` : 'text');
  textWriter.write(label, right - width / 2, middle + 0.5, width, 'center');
}
