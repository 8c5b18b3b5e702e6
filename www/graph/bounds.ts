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

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
