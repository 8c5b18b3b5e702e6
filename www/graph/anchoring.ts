// Each scene is laid out anew, so the camera moves with a node that both have, and the picture seems to stay.
import { type Bounds, middleOf } from './bounds';
import type { Camera } from './camera';
import type { Picture } from './picture';

/** On screen. Of nodes closer than this, one is as good an anchor as another. */
const GRAIN = 8;

/** Where a node lies in the old scene, and in the new. */
export interface Anchor {
  from: Bounds;
  to: Bounds;
}

/**
 * An untouched node that `camera` shows of `old`. Gaps open and close below a change, so it is the nearest above
 * `change`, or failing that the nearest below. With no change, it is the nearest to the middle of the view.
 */
export function findAnchor(camera: Camera, old: Picture, next: Picture, change?: Bounds): Anchor | null {
  const inView = new Map<number, Bounds>();
  for (const node of old.nodes.sample(camera.view, GRAIN / camera.zoom, GRAIN / camera.zoomX)) {
    inView.set(old.keyOf(node), old.nodes.bounds(node));
  }
  const written = new Set(next.written);
  const cost = ({ from, to }: Anchor): number => {
    const [[x, y], [aimX, aimY]] = change
      ? [middleOf(to), [middleOf(change)[0], change.top]]
      : [middleOf(from), [camera.x, camera.y]];
    return Math.hypot(x - aimX, y - aimY) + (change && to.top >= change.top ? next.scene.height : 0);
  };
  let best: Anchor | null = null;
  for (let node = 0; node < next.nodes.count; node++) {
    const from = inView.get(next.keyOf(node));
    if (!from || next.nodeLook(node).status !== 'same' || written.has(node)) continue;
    const anchor = { from, to: next.nodes.bounds(node) };
    if (!best || cost(anchor) < cost(best)) best = anchor;
  }
  return best;
}

/** Leaves the anchor's top where it is, measured from the middle of its pane. */
export function moveWith(camera: Camera, { from, to }: Anchor): void {
  camera.x += middleOf(to)[0] - middleOf(from)[0];
  camera.y += to.top - from.top;
}
