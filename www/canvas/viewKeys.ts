import type { Handlers, KeySection } from '../ui/keys';
import { ZOOM_STEP } from './gestures';
import type { Viewer } from './viewer';

export const VIEW_KEYS = {
  title: 'Moving the view',
  note: 'When the graph has the focus.',
  rows: [
    { does: 'Pan', keys: { panUp: 'W', panLeft: 'A', panDown: 'S', panRight: 'D' } },
    { does: 'Scroll by a page', keys: { pageUp: 'PageUp', pageDown: 'PageDown' } },
    {
      does: 'Jump: 1 is the top, 9 the bottom',
      keys: { jump: ['1', '2', '3', '4', '5', '6', '7', '8', '9'] },
      shown: '1–9',
    },
    { does: 'Zoom in, out, or to fit', keys: { zoomIn: ['+', '='], zoomOut: '-', fit: '0' } },
  ],
} as const satisfies KeySection;

const PAN_PIXELS = 80;
const PAGE_SHARE = 0.8;

/** Key handlers that do what dragging, the wheel, the minimap and the zoom buttons do. */
export function viewKeys(viewer: Viewer, onLeave: () => void): Handlers<typeof VIEW_KEYS> {
  const rendered = viewer.rendered.peek();
  if (!rendered) return {};
  const { pane, picture } = rendered;
  const pan = (dx: number, dy: number) => (): void => {
    onLeave();
    viewer.panBy(dx, dy);
  };
  return {
    panUp: pan(0, PAN_PIXELS),
    panDown: pan(0, -PAN_PIXELS),
    panLeft: pan(PAN_PIXELS, 0),
    panRight: pan(-PAN_PIXELS, 0),
    pageUp: pan(0, PAGE_SHARE * pane.height),
    pageDown: pan(0, -PAGE_SHARE * pane.height),
    jump: ({ key }) => {
      onLeave();
      viewer.lookAt(picture.scene.width / 2, (picture.scene.height * (Number(key) - 1)) / 8);
    },
    zoomIn: () => viewer.zoomBy(ZOOM_STEP),
    zoomOut: () => viewer.zoomBy(1 / ZOOM_STEP),
    fit: () => viewer.fit(),
  };
}
