import type { Handlers } from '../ui/keys';
import { ZOOM_STEP } from './gestures';
import type { Viewer } from './viewer';

const PAN_PIXELS = 80;
const PAGE_SHARE = 0.8;

/** The keyboard's equals of the drag, the wheel, the minimap and the zoom buttons. */
export function viewKeys(viewer: Viewer, onLeave: () => void): Handlers {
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
