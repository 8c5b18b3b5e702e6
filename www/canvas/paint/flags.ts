import type { Severity } from '../../lib';
import type { Painter } from './painter';

/** A flag marks a node that has a problem. It has the same sign as in the lists: an octagon, or a triangle. */
const SIGNS = {
  error: { shape: 'M-4-9.5h8L9.5-4v8L4 9.5h-8L-9.5 4v-8z', mark: 'M-3-3 3 3M3-3-3 3' },
  warning: { shape: 'M0-11 11 8h-22z', mark: 'M0-3.5v4.5M0 4.6v.1' },
};

export function paintFlag({ context, theme }: Painter, severity: Severity, x: number, y: number): void {
  const shape = new Path2D(SIGNS[severity].shape);
  context.save();
  context.translate(x, y);
  context.lineJoin = context.lineCap = 'round';
  context.lineWidth = 2;
  context.strokeStyle = theme('background');
  context.stroke(shape);
  context.fillStyle = theme(severity);
  context.fill(shape);
  context.strokeStyle = theme('on-status');
  context.stroke(new Path2D(SIGNS[severity].mark));
  context.restore();
}
