import type { Heat } from '../tint';
import type { Painter } from './painter';

const LABEL_HEIGHT = 14;
const LABEL_PADDING = 4;

export function heatOf({ tint, side, picture }: Painter, node: number): Heat | undefined {
  return side === 'after' ? tint?.of(picture.nodeLook(node).kind, picture.scene.nodeIds[node]) : undefined;
}

/** If the graph is tinted, the colour of a card's header, or with the prefix `on-`, of the header's text. */
export function heatColour(painter: Painter, node: number, prefix: '' | 'on-' = ''): string | undefined {
  const heat = heatOf(painter, node);
  return heat && painter.theme(`${prefix}heat-${heat.level}`);
}

/** Paints a card's value as a small tab on its top edge, ending at `right`. */
export function paintHeatLabel(painter: Painter, node: number, right: number, top: number): void {
  const { context, textWriter, theme } = painter;
  const label = heatOf(painter, node)?.label;
  if (!label) return;
  const width = textWriter.width(label) + 2 * LABEL_PADDING;
  const middle = top - 3;
  context.beginPath();
  context.roundRect(right - width, middle - LABEL_HEIGHT / 2, width, LABEL_HEIGHT, 4);
  context.fillStyle = theme('card');
  context.fill();
  context.strokeStyle = theme('outline');
  context.lineWidth = 1;
  context.stroke();
  context.fillStyle = theme('text');
  textWriter.write(label, right - width / 2, middle + 0.5, width, 'center');
}
