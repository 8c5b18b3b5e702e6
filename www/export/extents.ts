import type { Bounds } from '../graph/bounds';
import type { Sight } from '../graph/viewer';

export type Extent = 'view' | 'change' | 'whole';

/** Enough to show what a change is attached to. */
const AROUND_CHANGE = { across: 170, down: 96 };
/** A graph no wider than this keeps its whole width, so that no card is cut in two. */
const MOST_WHOLE_WIDTH = 900;

export function hasChange({ picture }: Sight): boolean {
  return picture.changes.nodes.length + picture.changes.labels.length > 0;
}

/** In the scene's coordinates. Nothing stands for the whole graph. */
export function boundsOf(extent: Extent, { picture, view }: Sight): Bounds | undefined {
  if (extent !== 'change') return extent === 'view' ? view : undefined;
  const { nodes, labels } = picture.changes;
  const boxes = [
    ...nodes.map((node) => picture.nodes.bounds(node)),
    ...labels.map((label) => picture.labels.bounds(label)),
  ];
  const reach = (pick: typeof Math.min, side: keyof Bounds): number =>
    boxes.reduce((far, box) => pick(far, box[side]), boxes[0][side]);
  const across = picture.scene.width > MOST_WHOLE_WIDTH ? AROUND_CHANGE.across : MOST_WHOLE_WIDTH;
  return {
    left: reach(Math.min, 'left') - across,
    top: reach(Math.min, 'top') - AROUND_CHANGE.down,
    right: reach(Math.max, 'right') + across,
    bottom: reach(Math.max, 'bottom') + AROUND_CHANGE.down,
  };
}
