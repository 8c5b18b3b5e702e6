import type { Bounds } from '../bounds';
import type { Size } from '../camera';
import type { Flags } from '../flags';
import type { Parts, Picture } from '../picture';
import type { Side, Target } from '../selection';
import type { Theme } from '../theme';
import type { MarkedNodes, Tint } from '../tint';
import type { UndimmedCards } from './dimming';
import type { TextWriter } from './textWriter';

export type Marks = { [Part in keyof Parts]: Set<number> };

/**
 * Everything that painting one pane needs. Canvas coordinates count from the corner of `view`, since a canvas
 * has too little precision for those of a tall scene.
 */
export interface Painter {
  context: CanvasRenderingContext2D;
  textWriter: TextWriter;
  theme: Theme;
  picture: Picture;
  side: Side;
  pane: Size;
  view: Bounds;
  zoom: number;
  zoomX: number;
  selected: Marks;
  hover: Target | null;
  hovered: Marks;
  /** The nodes at the ends of the selected tensor. */
  traced: ReadonlySet<number>;
  blocker: Parts;
  undimmed?: UndimmedCards;
  flags: Flags;
  tint: Tint | null;
  marked: MarkedNodes;
}

export function toMarks({ nodes, rows, edges, labels }: Parts): Marks {
  return { nodes: new Set(nodes), rows: new Set(rows), edges: new Set(edges), labels: new Set(labels) };
}

/** Whether text of this size can be read at the current zoom. */
export function isLegible(painter: Painter, fontSize: number): boolean {
  return fontSize * painter.zoom >= 4;
}

/** The view, and enough around it for outlines and badges that reach in. */
export function paintedArea({ view }: Painter): Bounds {
  return { left: view.left - 16, top: view.top - 16, right: view.right + 16, bottom: view.bottom + 16 };
}
