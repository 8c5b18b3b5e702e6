import { type Bounds, middleOf } from './bounds';
import { crossingOf, markersOf } from './markers';
import type { Viewer } from './viewer';

const ARROWS = { up: '↑', down: '↓', left: '←', right: '→' };
const HINTS = { producers: 'Go to what makes this tensor', readers: 'Go to the nearest reader this way' };

/** Buttons at the edges of a pane, for the producer and readers of the selected tensor that are out of view. */
export function TraceMarkers({ viewer, onVisit }: { viewer: Viewer; onVisit(place: Bounds): void }) {
  const rendered = viewer.rendered.value;
  if (!rendered) return null;
  const { picture, view, pane, zoom, zoomX, selected, traces, tracedSide } = rendered;
  const groups = [...markersOf(picture, traces[tracedSide], view)].map(([direction, markers]) => {
    const [x, y] = middleOf(markers[0].target);
    const edge = direction === 'up' ? view.top : view.bottom;
    const along =
      direction === 'up' || direction === 'down'
        ? ((crossingOf(picture, selected.edges, tracedSide, edge) ?? x) - view.left) * zoomX
        : (y - view.top) * zoom;
    return (
      <div key={direction} class={`graph-markers-${direction}`} style={{ '--along': `${along}px` }}>
        {markers.map(({ role, text, target }) => (
          <button key={role} type="button" title={HINTS[role]} onClick={() => onVisit(target)}>
            {ARROWS[direction]} {text}
          </button>
        ))}
      </div>
    );
  });
  if (groups.length === 0) return null;
  const left = picture.sides.indexOf(tracedSide) * pane.width;
  return (
    <nav
      class="graph-markers"
      aria-label="Out of view"
      style={{ left: `${left}px`, width: `${pane.width}px` }}
    >
      {groups}
    </nav>
  );
}
