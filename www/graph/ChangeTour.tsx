import { useMemo, useState } from 'preact/hooks';
import { grouped } from '../ui/text';
import { LEAST_TITLED_ZOOM } from './camera';
import type { Picture } from './picture';
import type { Viewer } from './viewer';

/** A change that is whole only from far away gets a button, which goes through its parts at a readable zoom. */
export function ChangeTour({ viewer }: { viewer: Viewer }) {
  const sight = viewer.sight.value;
  const [visit, setVisit] = useState<{ picture: Picture; part: number }>();
  const isTouring = visit !== undefined && visit.picture === sight?.picture;
  const isOffered = sight !== null && (isTouring || sight.zoom < LEAST_TITLED_ZOOM);
  const parts = useMemo(
    () => (isOffered ? viewer.partsOfChange() : []),
    [isOffered, sight?.picture, sight?.pane.width, sight?.pane.height],
  );
  if (!sight || parts.length === 0 || (parts.length === 1 && sight.zoom >= LEAST_TITLED_ZOOM)) return null;
  const showNext = (): void => {
    const part = isTouring ? (visit.part + 1) % parts.length : 0;
    setVisit({ picture: sight.picture, part });
    viewer.readPart(parts[part]);
  };
  const place = isTouring && parts.length > 1 && `${grouped(visit.part + 1)} of ${grouped(parts.length)}`;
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
