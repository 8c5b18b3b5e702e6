import { useMemo, useState } from 'preact/hooks';
import { formatNumber } from '../ui/text';
import { MIN_TITLED_ZOOM } from './camera';
import type { Picture } from './picture';
import type { Viewer } from './viewer';

/** A button that visits the parts of a step's change in turn, when all of it fits only at an unreadable zoom. */
export function ChangeTour({ viewer }: { viewer: Viewer }) {
  const rendered = viewer.rendered.value;
  const [visit, setVisit] = useState<{ picture: Picture; part: number }>();
  const isTouring = visit !== undefined && visit.picture === rendered?.picture;
  const isOffered = rendered !== null && (isTouring || rendered.zoom < MIN_TITLED_ZOOM);
  const parts = useMemo(
    () => (isOffered ? viewer.partsOfChange() : []),
    [isOffered, rendered?.picture, rendered?.pane.width, rendered?.pane.height],
  );
  if (!rendered || parts.length === 0 || (parts.length === 1 && rendered.zoom >= MIN_TITLED_ZOOM))
    return null;
  const showNext = (): void => {
    const part = isTouring ? (visit.part + 1) % parts.length : 0;
    setVisit({ picture: rendered.picture, part });
    viewer.readPart(parts[part]);
  };
  const place =
    isTouring && parts.length > 1 && `${formatNumber(visit.part + 1)} of ${formatNumber(parts.length)}`;
  return (
    <button
      type="button"
      class="graph-tour"
      title={place ? 'Go to the next place that this step changed' : 'Zoom in on the change'}
      onClick={showNext}
    >
      {place ? `Place ${place} ›` : 'Look closer'}
    </button>
  );
}
