import { type Bounds, enclose, grown } from '../../canvas/bounds';
import { placesOfChange } from '../../canvas/change';
import type { RenderedView } from '../../canvas/viewer';

export type Extent = 'view' | 'change' | 'whole';

/** Enough to reach what a change is attached to. The picture then grows to hold that whole. */
const AROUND_CHANGE = { across: 170, down: 72 };
/** A graph no wider than this keeps its whole width. */
const MOST_WHOLE_WIDTH = 900;

export function hasChange({ picture }: RenderedView): boolean {
  return placesOfChange(picture).length > 0;
}

/** In the scene's coordinates. Nothing stands for the whole graph. */
export function boundsOf(extent: Extent, { picture, view }: RenderedView): Bounds | undefined {
  if (extent !== 'change') return extent === 'view' ? view : undefined;
  const across = picture.scene.width > MOST_WHOLE_WIDTH ? AROUND_CHANGE.across : MOST_WHOLE_WIDTH;
  return grown(placesOfChange(picture).reduce(enclose), across, AROUND_CHANGE.down);
}
