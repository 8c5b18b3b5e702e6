import type { Painter } from './painter';

const ARM = 4;
const THICKNESS = 1.5;

/** Paints the plus or minus that shows whether a click opens or closes a group. */
export function paintFoldSign(
  { context, theme }: Painter,
  sign: 'plus' | 'minus',
  x: number,
  y: number,
  colour = theme('selected'),
): void {
  context.fillStyle = colour;
  context.fillRect(x - ARM, y - THICKNESS / 2, 2 * ARM, THICKNESS);
  if (sign === 'plus') context.fillRect(x - THICKNESS / 2, y - ARM, THICKNESS, 2 * ARM);
}
