// A scene does not say what its edges join, but they start on the bottom of a node and end on the top of one.
import { around } from './bounds';
import { isInPane, type Picture } from './picture';
import type { Selection, Side } from './selection';

/** From a node's bottom to the corner of its output's label. */
const LABEL_REACH = 10;

/** The nodes at the ends of a tensor, by their index in the scene. */
export interface Trace {
  producers: number[];
  readers: number[];
}

export const NO_TRACE: Trace = { producers: [], readers: [] };

export function traceOf(picture: Picture, selection: Selection | null, side: Side): Trace {
  if (selection?.kind !== 'tensor') return NO_TRACE;
  const { rows, edges, labels } = picture.partsOf(selection);
  const [starts, tips] = [new Points(), new Points()];
  for (const edge of edges) {
    const [look, { x0, y0, x1, y1 }] = [picture.edgeLook(edge), picture.curve(edge)];
    if (!isInPane(look, side)) continue;
    starts.add(x0, y0);
    if (look.kind === 'arrow') tips.add(x1, y1);
  }

  const [producers, readers] = [new Set<number>(), new Set(rows.map((row) => picture.nodeOfRow(row)))];
  const boxes = picture.scene.nodeBoxes;
  for (let node = 0, at = 0; at < boxes.length; node++, at += 4) {
    if (tips.hasOn(boxes[at], boxes[at + 1], boxes[at + 2])) readers.add(node);
    if (starts.hasOn(boxes[at], boxes[at + 1] + boxes[at + 3], boxes[at + 2])) producers.add(node);
  }
  const inPane = (nodes: Iterable<number>): number[] =>
    [...nodes].filter((node) => isInPane(picture.nodeLook(node), side));
  // An output that nothing reads has a label and no edge.
  const labelled = labels
    .filter((label) => isInPane(picture.labelLook(label), side))
    .map((label) => picture.labels.bounds(label))
    .flatMap(({ left, top }) => picture.nodes.search(around(left, top, LABEL_REACH)));
  return { producers: inPane(producers.size > 0 ? producers : labelled), readers: inPane(readers) };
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
