import { clamp } from '../ui/math';
import type { Bounds } from './bounds';

const MAX_ZOOM = 4;
const MAX_MARGIN = 32;
/**
 * A graph is far taller than wide, so below this zoom only its height shrinks. Otherwise it would become a
 * thin line.
 */
export const MIN_DETAILED_ZOOM = 0.3;
export const READABLE_ZOOM = 0.7;
/** Below this zoom, the titles of cards cannot be read. */
export const MIN_TITLED_ZOOM = 0.45;
/** How much of the graph stays in view, however far it is dragged. */
const KEPT_IN_VIEW = 60;

export interface Size {
  width: number;
  height: number;
}

export interface Pose {
  x: number;
  y: number;
  zoom: number;
}

/** The part of a scene that a pane shows. Both panes share one camera. */
export class Camera {
  /** The point of the scene at the middle of the pane. */
  x = 0;
  y = 0;
  zoom = 1;
  /** The zoom to return to, after a large change has been made to fit. */
  chosenZoom = 1;
  pane: Size = { width: 0, height: 0 };
  scene: Size = { width: 0, height: 0 };

  get zoomX(): number {
    const fitsWidth = roomIn(this.pane.width) / this.scene.width;
    return Math.max(this.zoom, Math.min(MIN_DETAILED_ZOOM, fitsWidth));
  }

  get pose(): Pose {
    return { x: this.x, y: this.y, zoom: this.zoom };
  }

  get view(): Bounds {
    return this.viewOnPixels(1);
  }

  resize(pane: Size, scene: Size): void {
    this.pane = pane;
    this.scene = scene;
  }

  /** The area in view, shifted to start on a whole screen pixel so that outlines are sharp. */
  viewOnPixels(pixelRatio: number): Bounds {
    const snap = (value: number, zoom: number): number =>
      Math.round(value * zoom * pixelRatio) / (zoom * pixelRatio);
    const [left, top] = this.toScene(0, 0);
    const [right, bottom] = this.toScene(this.pane.width, this.pane.height);
    return { left: snap(left, this.zoomX), top: snap(top, this.zoom), right, bottom };
  }

  toScene(x: number, y: number): [number, number] {
    return [this.x + (x - this.pane.width / 2) / this.zoomX, this.y + (y - this.pane.height / 2) / this.zoom];
  }

  /** The largest zoom at which `bounds` fits, with at least `cover` free on every side. */
  zoomToFit({ left, top, right, bottom }: Bounds, cover: Size = { width: 0, height: 0 }): number {
    const room = (side: keyof Size): number =>
      clamp(this.pane[side] - 2 * cover[side], this.pane[side] / 2, roomIn(this.pane[side]));
    return Math.min(room('width') / (right - left), room('height') / (bottom - top));
  }

  centreOn(bounds: Bounds, zoom: number): void {
    this.zoom = zoom;
    this.x = (bounds.left + bounds.right) / 2;
    this.y = (bounds.top + bounds.bottom) / 2;
  }

  /** Moves no further than it must to show as much of `content` as the pane can hold. */
  fillWith(content: Bounds): void {
    const settle = (centre: number, start: number, end: number, pane: number, zoom: number): number => {
      const half = roomIn(pane) / 2 / zoom;
      return end - start <= 2 * half ? (start + end) / 2 : clamp(centre, start + half, end - half);
    };
    this.x = settle(this.x, content.left, content.right, this.pane.width, this.zoomX);
    this.y = settle(this.y, content.top, content.bottom, this.pane.height, this.zoom);
  }

  /** Moves no further than it must to show `bounds`, and not at all along an axis on which it is in view. */
  reveal(bounds: Bounds): void {
    const settle = (centre: number, start: number, end: number, pane: number, zoom: number): number => {
      if (start >= centre - pane / 2 / zoom && end <= centre + pane / 2 / zoom) return centre;
      const half = roomIn(pane) / 2 / zoom;
      return end - start >= 2 * half ? (start + end) / 2 : clamp(centre, end - half, start + half);
    };
    this.x = settle(this.x, bounds.left, bounds.right, this.pane.width, this.zoomX);
    this.y = settle(this.y, bounds.top, bounds.bottom, this.pane.height, this.zoom);
  }

  /** Moves the picture by pixels on the screen. */
  panBy(dx: number, dy: number): void {
    const reachX = Math.max(this.pane.width / 2 - KEPT_IN_VIEW, 0) / this.zoomX;
    const reachY = Math.max(this.pane.height / 2 - KEPT_IN_VIEW, 0) / this.zoom;
    this.x = clamp(this.x - dx / this.zoomX, -reachX, this.scene.width + reachX);
    this.y = clamp(this.y - dy / this.zoom, -reachY, this.scene.height + reachY);
  }

  /** Zooms about the pane's point `x, y`, which keeps showing the same point of the scene. */
  zoomBy(factor: number, x = this.pane.width / 2, y = this.pane.height / 2): void {
    const whole = this.zoomToFit({ left: 0, top: 0, right: this.scene.width, bottom: this.scene.height });
    const [oldX, oldY] = this.toScene(x, y);
    this.zoom = clamp(this.zoom * factor, Math.min(whole, 1) * 0.7, MAX_ZOOM);
    this.chosenZoom = this.zoom;
    const [newX, newY] = this.toScene(x, y);
    this.x += oldX - newX;
    this.y += oldY - newY;
    this.panBy(0, 0);
  }
}

/** What a pane's margins leave of its width or height. A small pane has small margins. */
function roomIn(size: number): number {
  return size - 2 * Math.min(MAX_MARGIN, size / 12);
}
