import type { SceneKind } from '../lib';
import { isInPane, type Picture } from './picture';
import type { Side } from './selection';

export interface Shade {
  /** Chooses the colours `--graph-tint-NAME` and `--graph-on-tint-NAME`. */
  name: string;
  label: string;
  /** Whether the card must be found at any zoom, and on the minimap. Its label then has its colour too. */
  isMarked?: boolean;
}

/** Colours cards by what a feature knows of them, instead of by their category. */
export interface Tint {
  of(kind: SceneKind, id: number, side: Side): Shade | undefined;
}

/** The nodes of each pane that a tint marks, each with its shade. */
export type MarkedNodes = Record<Side, ReadonlyMap<number, Shade>>;

export function shadeIn(picture: Picture, tint: Tint | null, node: number, side: Side): Shade | undefined {
  return tint?.of(picture.nodeLook(node).kind, picture.scene.nodeIds[node], side);
}

export function findMarked(picture: Picture, tint: Tint | null): MarkedNodes {
  const marked = { before: new Map<number, Shade>(), after: new Map<number, Shade>() };
  for (const side of tint ? picture.sides : []) {
    for (let node = 0; node < picture.nodes.count; node++) {
      const shade = isInPane(picture.nodeLook(node), side) ? shadeIn(picture, tint, node, side) : undefined;
      if (shade?.isMarked) marked[side].set(node, shade);
    }
  }
  return marked;
}
