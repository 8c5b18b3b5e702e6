// Finds what a node is joined to. Nodes are given by their index in the scene.
import { minBy } from '../../ui/math';
import { middleOf } from '../bounds';
import { isInPane, type Picture } from '../picture';
import type { Side } from '../selection';
import { endsOf, LABEL_REACH, type Trace } from '../trace';

export type Way = keyof Trace;

/** The tensors on the edges that enter a node, from the left. */
export function inputsOf(picture: Picture, node: number, side: Side): number[] {
  const { left, top, right } = picture.nodes.bounds(node);
  const arrows = picture.edges.search({ left, right, top, bottom: top }).filter((edge) => {
    const [look, { x1, y1 }] = [picture.edgeLook(edge), picture.curve(edge)];
    return look.kind === 'arrow' && isInPane(look, side) && y1 === top && x1 >= left && x1 <= right;
  });
  arrows.sort((a, b) => picture.curve(a).x1 - picture.curve(b).x1);
  return arrows.map((edge) => picture.scene.edgeTensors[edge]);
}

/** The tensors that leave a node. One that nothing reads has a label and no edge. */
export function outputsOf(picture: Picture, node: number, side: Side): number[] {
  const { left, right, bottom } = picture.nodes.bounds(node);
  const below = { left, right: right + LABEL_REACH, top: bottom, bottom: bottom + LABEL_REACH };
  const labels = picture.labels
    .search(below)
    .filter((label) => isInPane(picture.labelLook(label), side) && picture.labels.bounds(label).left >= left);
  const edges = picture.edges.search(below).filter((edge) => {
    const { x0, y0 } = picture.curve(edge);
    return isInPane(picture.edgeLook(edge), side) && y0 === bottom && x0 >= left && x0 <= right;
  });
  const { labelTensors, edgeTensors } = picture.scene;
  return [
    ...new Set([...labels.map((label) => labelTensors[label]), ...edges.map((edge) => edgeTensors[edge])]),
  ];
}

export function neighboursOf(picture: Picture, node: number, side: Side, way: Way): number[] {
  const tensors = new Set((way === 'readers' ? outputsOf : inputsOf)(picture, node, side));
  const { edgeTensors } = picture.scene;
  const edges = [...edgeTensors.keys()].filter((edge) => tensors.has(edgeTensors[edge]));
  return endsOf(picture, edges, side)[way].filter((other) => other !== node);
}

/** The node, and those at its height. */
export function rowOf(picture: Picture, node: number, side: Side): number[] {
  const { top, bottom } = picture.nodes.bounds(node);
  const row = picture.nodes.search({ ...picture.bounds, top, bottom });
  return row.filter((other) => isInPane(picture.nodeLook(other), side));
}

export function fromTheLeft(picture: Picture, nodes: number[]): number[] {
  const middle = (node: number): [number, number] => middleOf(picture.nodes.bounds(node));
  return nodes.toSorted((a, b) => Math.round(middle(a)[0] - middle(b)[0]) || middle(a)[1] - middle(b)[1]);
}

/** The node nearest to a point, where a pixel sideways counts as `sideways` pixels down. */
export function nearestTo(
  picture: Picture,
  nodes: number[],
  [x, y]: [number, number],
  sideways = 1,
): number | undefined {
  const cost = (node: number): number => {
    const { left, top, right, bottom } = picture.nodes.bounds(node);
    return sideways * Math.max(left - x, x - right, 0) + Math.max(top - y, y - bottom, 0);
  };
  return nodes.length > 0 ? minBy(nodes, cost) : undefined;
}

/** The innermost open group around a node. */
export function bandAround({
  picture,
  node,
  side,
}: {
  picture: Picture;
  node: number;
  side: Side;
}): number | undefined {
  const [{ top }, { bandIds, bandSpans }] = [picture.nodes.bounds(node), picture.scene];
  return bandIds.findLast(
    (_, band) =>
      isInPane(picture.bandLook(band), side) && bandSpans[2 * band] <= top && top < bandSpans[2 * band + 1],
  );
}
