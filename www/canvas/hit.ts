import type { SceneLook } from '../lib';
import { clamp } from '../ui/math';
import { around, gapTo } from './bounds';
import { type Curve, isInPane, type Picture, subjectKind } from './picture';
import type { Selection, Side, Target } from './selection';

const BEND_SEGMENTS = 12;

/** What is at a point of the scene, or else the nearest thing within `reach` of it. */
export function hitTest(picture: Picture, side: Side, x: number, y: number, reach: number): Target | null {
  const { scene } = picture;
  const tensor = (id: number): Selection => ({ kind: 'tensor', id, side });
  const near = around(x, y, reach);
  let nearest: Target | null = null;
  let least = reach;
  const offer = (look: SceneLook, distance: number, target: Target): void => {
    if (distance < least && isInPane(look, side)) [nearest, least] = [target, distance];
  };
  for (const node of picture.nodes.search(near))
    offer(
      picture.nodeLook(node),
      gapTo(picture.nodes.bounds(node), x, y),
      partOfNode(picture, side, node, y),
    );
  for (const label of picture.labels.search(near))
    offer(
      picture.labelLook(label),
      gapTo(picture.labels.bounds(label), x, y),
      tensor(scene.labelTensors[label]),
    );
  for (const edge of picture.edges.search(near))
    offer(picture.edgeLook(edge), distanceTo(picture.curve(edge), x, y), tensor(scene.edgeTensors[edge]));
  return nearest;
}

/** The row of a node at the height `y` if that row can be clicked, or else the node itself. */
function partOfNode(picture: Picture, side: Side, node: number, y: number): Target {
  const { scene } = picture;
  const kind = subjectKind(picture.nodeLook(node).kind);
  const { headerHeight, rowMargin, rowHeight } = scene.metrics;
  const [first, end] = picture.rowsOf(node);
  const row = first + Math.floor((y - picture.nodes.bounds(node).top - headerHeight - rowMargin) / rowHeight);
  if (kind === 'node' && row >= first && row < end) {
    if (scene.rowCallees[row] >= 0) return { kind: 'call', id: row, side };
    if (scene.rowTensors[row] >= 0) return { kind: 'tensor', id: scene.rowTensors[row], side };
  }
  return { kind, id: scene.nodeIds[node], side };
}

function distanceTo({ x0, y0, bendTop, bendBottom, x1, y1 }: Curve, x: number, y: number): number {
  const points = [[x0, y0]];
  for (let step = 0; step <= BEND_SEGMENTS; step++) {
    // This samples the same cubic that is painted, whose control points are at half its height.
    const t = step / BEND_SEGMENTS;
    const [across, down] = [t * t * (3 - 2 * t), 1.5 * t * (1 - t) + t ** 3];
    points.push([x0 + (x1 - x0) * across, bendTop + (bendBottom - bendTop) * down]);
  }
  points.push([x1, y1]);
  const distances = points.slice(1).map(([bx, by], index) => {
    const [ax, ay] = points[index];
    const [dx, dy] = [bx - ax, by - ay];
    const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(ax + along * dx - x, ay + along * dy - y);
  });
  return Math.min(...distances);
}
