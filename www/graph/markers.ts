// What the edges of a pane say of a traced tensor's ends that lie beyond them.
import { counted } from '../ui/text';
import { type Bounds, middleOf, overlaps } from './bounds';
import { isInPane, type Picture } from './picture';
import type { Side } from './selection';
import type { Trace } from './trace';

export type Direction = 'up' | 'down' | 'left' | 'right';

export interface Marker {
  role: keyof Trace;
  text: string;
  /** The nearest of the nodes that it stands for. */
  target: Bounds;
}

export function markersOf(picture: Picture, trace: Trace, view: Bounds, direction: Direction): Marker[] {
  const [x, y] = middleOf(view);
  const distance = (node: number): number => {
    const [nodeX, nodeY] = middleOf(picture.nodes.bounds(node));
    return Math.abs(direction === 'up' || direction === 'down' ? nodeY - y : nodeX - x);
  };
  return (['producers', 'readers'] as const).flatMap((role) => {
    const nodes = trace[role].filter((node) => directionOf(picture.nodes.bounds(node), view) === direction);
    if (nodes.length === 0) return [];
    const nearest = nodes.reduce((best, next) => (distance(next) < distance(best) ? next : best));
    return [{ role, text: describe(picture, nodes, role), target: picture.nodes.bounds(nearest) }];
  });
}

/** Where the net passes the height `y`, if it does. */
export function crossingOf(picture: Picture, edges: Set<number>, side: Side, y: number): number | undefined {
  for (const edge of picture.edges.search({ ...picture.bounds, top: y, bottom: y })) {
    if (!edges.has(edge) || !isInPane(picture.edgeLook(edge), side)) continue;
    const { x0, bendTop, bendBottom, x1 } = picture.curve(edge);
    return y < (bendTop + bendBottom) / 2 ? x0 : x1;
  }
}

function directionOf(bounds: Bounds, view: Bounds): Direction | null {
  if (overlaps(bounds, view)) return null;
  if (bounds.bottom < view.top) return 'up';
  if (bounds.top > view.bottom) return 'down';
  return bounds.right < view.left ? 'left' : 'right';
}

function describe(picture: Picture, nodes: number[], role: keyof Trace): string {
  if (nodes.length === 1) return picture.scene.strings[picture.scene.nodeTitles[nodes[0]]];
  const counts = new Map<string, number>();
  for (const node of nodes) {
    const { kind } = picture.nodeLook(node);
    const noun = kind === 'output' ? kind : role === 'readers' ? 'reader' : 'producer';
    counts.set(noun, (counts.get(noun) ?? 0) + 1);
  }
  return [...counts].map(([noun, count]) => counted(count, noun)).join(', ');
}
