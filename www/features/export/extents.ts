import { type Bounds, enclose, grown } from '../../canvas/bounds';
import { placesOfChange } from '../../canvas/change';
import type { RenderedView } from '../../canvas/viewer';

export type Extent = 'view' | 'change' | 'whole';

/** This margin reaches the nodes that a change is attached to. The core then grows the picture to hold them whole. */
const AROUND_CHANGE = { across: 170, down: 72 };
/** A graph no wider than this keeps its whole width. */
const MAX_WHOLE_WIDTH = 900;

export function hasChange({ picture }: RenderedView): boolean {
  return placesOfChange(picture).length > 0;
}

/** The area to export, in scene coordinates, or undefined for the whole graph. */
export function boundsOf(extent: Extent, { picture, view }: RenderedView): Bounds | undefined {
  if (extent !== 'change') return extent === 'view' ? view : undefined;
  const across = picture.scene.width > MAX_WHOLE_WIDTH ? AROUND_CHANGE.across : MAX_WHOLE_WIDTH;
  return grown(placesOfChange(picture).reduce(enclose), across, AROUND_CHANGE.down);
}
