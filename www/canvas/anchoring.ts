// Each scene is laid out anew. The camera follows an anchor, a node in both scenes, so that the graph seems
// to stay put.
import { minBy } from '../ui/math';
import { BREADCRUMB_HEIGHT } from './bands';
import { type Bounds, middleOf } from './bounds';
import type { Camera } from './camera';
import { isInPane, type Picture } from './picture';
import type { Side } from './selection';

/** Of the nodes within this many screen pixels of each other, only one is considered as an anchor. */
const ANCHOR_SPACING = 8;
/** An open group's first node lies within this distance of its top, even below the titles of many inner groups. */
const HEAD_DEPTH = 400;

/** Where a node lies in the old scene, and in the new. */
export interface Anchor {
  from: Bounds;
  to: Bounds;
}

/**
 * Picks an unchanged node that is in view. Gaps open and close below a change, so the best anchor is the
 * nearest node above `change`, and then the nearest below. With no change, it is the node nearest the middle
 * of the view.
 */
export function findAnchor(camera: Camera, old: Picture, next: Picture, change?: Bounds): Anchor | null {
  const inView = new Map<number, Bounds>();
  for (const node of old.nodes.sample(
    camera.view,
    ANCHOR_SPACING / camera.zoom,
    ANCHOR_SPACING / camera.zoomX,
  )) {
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

/** Where a group starts: a closed group's card, or the area from an open group's top to its first node. */
export function groupHead(picture: Picture, group: number, side: Side = 'after'): Bounds | undefined {
  const bounds = picture.groupBounds(group, side);
  if (!bounds) return;
  const nearTop = {
    ...bounds,
    top: bounds.top + 1,
    bottom: Math.min(bounds.bottom - 1, bounds.top + HEAD_DEPTH),
  };
  const nodes = picture.nodes
    .search(nearTop)
    .filter((node) => isInPane(picture.nodeLook(node), side))
    .map((node) => picture.nodes.bounds(node));
  const first = nodes.length > 0 ? minBy(nodes, ({ top }) => top) : bounds;
  return { ...first, top: bounds.top };
}

/**
 * Anchors a group so that it opens and closes in place. If its top has scrolled away, that returns below the
 * breadcrumb.
 */
export function groupAnchor(camera: Camera, old: Picture, next: Picture, group: number): Anchor | null {
  const [from, to] = [groupHead(old, group), groupHead(next, group)];
  if (!from || !to) return null;
  const { top } = camera.view;
  const isAway = from.top < top + BREADCRUMB_HEIGHT / camera.zoom && old.scene.bandIds.includes(group);
  // Sideways, the graph around the group is what must not move.
  const across = findAnchor(camera, old, next, to) ?? { from, to };
  return {
    from: { ...across.from, top: isAway ? top + (2 * BREADCRUMB_HEIGHT) / camera.zoom : from.top },
    to: { ...across.to, top: to.top },
  };
}

/** Moves the camera so that the anchor's top keeps its place, measured from the middle of the pane. */
export function moveWith(camera: Camera, { from, to }: Anchor): void {
  camera.x += middleOf(to)[0] - middleOf(from)[0];
  camera.y += to.top - from.top;
}
