import { around } from './bounds';
import { type Curve, isInPane, isPill, type Picture } from './picture';
import type { Selection, Side, Target } from './selection';

const BEND_SEGMENTS = 12;

/** What is at a point of the scene, or for an edge, within `reach` of it. */
export function hitTest(picture: Picture, side: Side, x: number, y: number, reach: number): Target | null {
  const { scene } = picture;
  const tensor = (id: number): Selection => ({ kind: 'tensor', id, side });
  const point = around(x, y, 0);

  const node = picture.nodes.search(point).find((node) => isInPane(picture.nodeLook(node), side));
  if (node !== undefined) {
    if (isPill(picture.nodeLook(node).kind)) return tensor(scene.nodeIds[node]);
    if (picture.nodeLook(node).kind === 'group') return { kind: 'group', id: scene.nodeIds[node], side };
    const { headerHeight, rowMargin, rowHeight } = scene.metrics;
    const [first, end] = picture.rowsOf(node);
    const row =
      first + Math.floor((y - picture.nodes.bounds(node).top - headerHeight - rowMargin) / rowHeight);
    const isOnRow = row >= first && row < end;
    if (isOnRow && scene.rowCallees[row] >= 0) return { kind: 'call', id: row, side };
    return isOnRow && scene.rowTensors[row] >= 0
      ? tensor(scene.rowTensors[row])
      : { kind: 'node', id: scene.nodeIds[node], side };
  }

  const label = picture.labels.search(point).find((label) => isInPane(picture.labelLook(label), side));
  if (label !== undefined) return tensor(scene.labelTensors[label]);

  let nearest: Selection | null = null;
  let least = reach;
  for (const edge of picture.edges.search(around(x, y, reach))) {
    const distance = distanceTo(picture.curve(edge), x, y);
    if (distance > least || !isInPane(picture.edgeLook(edge), side)) continue;
    [nearest, least] = [tensor(scene.edgeTensors[edge]), distance];
  }
  return nearest;
}

function distanceTo({ x0, y0, bendTop, bendBottom, x1, y1 }: Curve, x: number, y: number): number {
  const points = [[x0, y0]];
  for (let step = 0; step <= BEND_SEGMENTS; step++) {
    // The cubic that is painted, whose control points are at half its height.
    const t = step / BEND_SEGMENTS;
    const [across, down] = [t * t * (3 - 2 * t), 1.5 * t * (1 - t) + t ** 3];
    points.push([x0 + (x1 - x0) * across, bendTop + (bendBottom - bendTop) * down]);
  }
  points.push([x1, y1]);
  const distances = points.slice(1).map(([bx, by], index) => {
    const [ax, ay] = points[index];
    const [dx, dy] = [bx - ax, by - ay];
    const along = Math.min(Math.max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    return Math.hypot(ax + along * dx - x, ay + along * dy - y);
  });
  return Math.min(...distances);
}
