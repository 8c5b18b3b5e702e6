// Markers sit at the edges of a pane, and point to the selected tensor's producer and readers that are out of view.
import { pluralize } from '../ui/text';
import { type Bounds, overlaps } from './bounds';
import { isInPane, type Picture } from './picture';
import type { Side } from './selection';
import type { Trace } from './trace';

export type Direction = 'up' | 'down' | 'left' | 'right';

export interface Marker {
  role: keyof Trace;
  text: string;
  /** The box of the nearest node that this marker points to. */
  target: Bounds;
}

export function markersOf(picture: Picture, trace: Trace, view: Bounds): Map<Direction, Marker[]> {
  const markers = new Map<Direction, Marker[]>();
  for (const role of ['producers', 'readers'] as const) {
    const beyond = new Map<Direction, { nodes: number[]; target: Bounds; gap: number }>();
    for (const node of trace[role]) {
      const target = picture.nodes.bounds(node);
      if (overlaps(target, view)) continue;
      const [direction, gap] = directionFrom(target, view);
      const known = beyond.get(direction) ?? { nodes: [], target, gap };
      known.nodes.push(node);
      beyond.set(direction, gap < known.gap ? { ...known, target, gap } : known);
    }
    for (const [direction, { nodes, target }] of beyond) {
      const marker = { role, text: describe(picture, nodes, role), target };
      markers.set(direction, [...(markers.get(direction) ?? []), marker]);
    }
  }
  return markers;
}

/** The x at which one of these edges crosses the height `y`, if any does. */
export function crossingOf(picture: Picture, edges: Set<number>, side: Side, y: number): number | undefined {
  for (const edge of picture.edges.search({ ...picture.bounds, top: y, bottom: y })) {
    if (!edges.has(edge) || !isInPane(picture.edgeLook(edge), side)) continue;
    const { x0, bendTop, bendBottom, x1 } = picture.curve(edge);
    return y < (bendTop + bendBottom) / 2 ? x0 : x1;
  }
}

/** The side of the view that a box lies beyond, and its distance from that side. */
function directionFrom({ left, top, right, bottom }: Bounds, view: Bounds): [Direction, number] {
  if (bottom < view.top) return ['up', view.top - bottom];
  if (top > view.bottom) return ['down', top - view.bottom];
  return right < view.left ? ['left', view.left - right] : ['right', left - view.right];
}

function describe(picture: Picture, nodes: number[], role: keyof Trace): string {
  if (nodes.length === 1) return picture.scene.strings[picture.scene.nodeTitles[nodes[0]]];
  const counts = new Map<string, number>();
  for (const node of nodes) {
    const { kind } = picture.nodeLook(node);
    const noun = kind === 'output' || kind === 'group' ? kind : role === 'readers' ? 'reader' : 'producer';
    counts.set(noun, (counts.get(noun) ?? 0) + 1);
  }
  return [...counts].map(([noun, count]) => pluralize(count, noun)).join(', ');
}
