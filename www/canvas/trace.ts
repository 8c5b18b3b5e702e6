// Finds a tensor's producer and readers by geometry. A scene does not say which nodes an edge joins, but each
// edge starts on the bottom of one and ends on the top of another.
import { around } from './bounds';
import { isInPane, type Picture } from './picture';
import type { Selection, Side } from './selection';

/** The greatest distance from a node's bottom to the corner of its output's label. */
export const LABEL_REACH = 10;

/** The nodes at the ends of a tensor, by their index in the scene. */
export interface Trace {
  producers: number[];
  readers: number[];
}

export const NO_TRACE: Trace = { producers: [], readers: [] };

export function traceOf(picture: Picture, selection: Selection | null, side: Side): Trace {
  if (selection?.kind !== 'tensor') return NO_TRACE;
  const { rows, edges, labels } = picture.partsOf(selection);
  const { producers, readers } = endsOf(picture, edges, side);
  const inPane = (nodes: number[]): number[] =>
    nodes.filter((node) => isInPane(picture.nodeLook(node), side));
  // An output that nothing reads has a label and no edge.
  const labelled = labels
    .filter((label) => isInPane(picture.labelLook(label), side))
    .map((label) => picture.labels.bounds(label))
    .flatMap(({ left, top }) => picture.nodes.search(around(left, top, LABEL_REACH)));
  return {
    producers: producers.length > 0 ? producers : inPane(labelled),
    readers: inPane([...new Set([...rows.map((row) => picture.nodeOfRow(row)), ...readers])]),
  };
}

/** The nodes of a pane that these edges start and end on. */
export function endsOf(picture: Picture, edges: number[], side: Side): Trace {
  const [starts, tips] = [new Points(), new Points()];
  for (const edge of edges) {
    const [look, { x0, y0, x1, y1 }] = [picture.edgeLook(edge), picture.curve(edge)];
    if (!isInPane(look, side)) continue;
    starts.add(x0, y0);
    if (look.kind === 'arrow') tips.add(x1, y1);
  }

  const ends: Trace = { producers: [], readers: [] };
  const boxes = picture.scene.nodeBoxes;
  for (let node = 0, at = 0; at < boxes.length; node++, at += 4) {
    if (!isInPane(picture.nodeLook(node), side)) continue;
    if (tips.hasOn(boxes[at], boxes[at + 1], boxes[at + 2])) ends.readers.push(node);
    if (starts.hasOn(boxes[at], boxes[at + 1] + boxes[at + 3], boxes[at + 2])) ends.producers.push(node);
  }
  return ends;
}

class Points {
  readonly #byHeight = new Map<number, number[]>();

  add(x: number, y: number): void {
    const known = this.#byHeight.get(y);
    if (known) known.push(x);
    else this.#byHeight.set(y, [x]);
  }

  hasOn(left: number, y: number, width: number): boolean {
    return this.#byHeight.get(y)?.some((x) => x >= left && x <= left + width) ?? false;
  }
}
