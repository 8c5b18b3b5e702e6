import { clamp } from '../ui/math';

export interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export function around(x: number, y: number, margin: number): Bounds {
  return { left: x - margin, top: y - margin, right: x + margin, bottom: y + margin };
}

export function enclose(a: Bounds, b: Bounds): Bounds {
  return {
    left: Math.min(a.left, b.left),
    top: Math.min(a.top, b.top),
    right: Math.max(a.right, b.right),
    bottom: Math.max(a.bottom, b.bottom),
  };
}

export function grown({ left, top, right, bottom }: Bounds, across: number, down: number): Bounds {
  return { left: left - across, top: top - down, right: right + across, bottom: bottom + down };
}

export function middleOf({ left, top, right, bottom }: Bounds): [number, number] {
  return [(left + right) / 2, (top + bottom) / 2];
}

export function overlaps(a: Bounds, b: Bounds): boolean {
  return a.left <= b.right && a.right >= b.left && a.top <= b.bottom && a.bottom >= b.top;
}

export function contains(outer: Bounds, inner: Bounds): boolean {
  return (
    outer.left <= inner.left &&
    outer.right >= inner.right &&
    outer.top <= inner.top &&
    outer.bottom >= inner.bottom
  );
}

/** The distance from a point to the nearest point of `bounds`. */
export function gapTo({ left, top, right, bottom }: Bounds, x: number, y: number): number {
  return Math.hypot(x - clamp(x, left, right), y - clamp(y, top, bottom));
}
