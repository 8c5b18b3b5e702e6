// Where a step's change lies in its scene, and how the camera shows it.
import { clamp } from '../ui/math';
import { breadcrumbRoom } from './bands';
import { around, type Bounds, enclose, grown, middleOf } from './bounds';
import { type Camera, MIN_TITLED_ZOOM, READABLE_ZOOM } from './camera';
import { avoidEmptySpace, minimapCover } from './margins';
import type { Picture } from './picture';

/** How far a card's halo and badge reach out of it. */
const MARK_REACH = 12;
/** The margin around a change, in scene units. It holds the nearby labels and the start of the neighbouring nodes. */
const CONTEXT = { across: 50, down: 70 };
/** How far off the middle a change may lie, as a share of the pane, so that more of the graph shows. */
const SLACK = 1 / 10;
/** An edit may change every shape after it. With more changed labels than this, only their cause is shown. */
const MAX_LABELS_A_CARD = 4;

/** The boxes of what differs between the panes, and of the operators that the step names or wrote. */
export function placesOfChange(picture: Picture): Bounds[] {
  const { nodes, edges, labels } = picture.changes;
  const cards = [...nodes, ...picture.written, ...picture.named].map((node) => picture.nodes.bounds(node));
  const isSpread = cards.length > 0 && labels.length > MAX_LABELS_A_CARD * cards.length;
  const places = [...cards, ...(isSpread ? [] : labels).map((label) => picture.labels.bounds(label))];
  if (places.length > 0) return places;
  return edges.map((edge) => picture.curve(edge)).map(({ x1, y1 }) => around(x1, y1, 40));
}

/** Shows all of `change` in the middle of each pane, at the user's zoom or as near to it as fits. */
export function centreChange(camera: Camera, picture: Picture, change: Bounds): void {
  const marked = grown(change, MARK_REACH, MARK_REACH);
  const cover = { width: minimapCover(camera), height: breadcrumbRoom(picture.scene) };
  const bare = camera.zoomToFit(marked, cover);
  const roomy = camera.zoomToFit(grown(change, CONTEXT.across, CONTEXT.down), cover);
  camera.centreOn(change, Math.min(camera.chosenZoom, Math.max(roomy, Math.min(bare, READABLE_ZOOM))));

  avoidEmptySpace(camera, picture);
  // Someone who has zoomed out to the whole graph keeps all of it in view.
  if (camera.zoom < MIN_TITLED_ZOOM && camera.zoom <= camera.zoomToFit(picture.bounds)) return;
  const [x, y] = middleOf(change);
  const { pane, zoom, zoomX } = camera;
  const slack = (size: number, covered: number, taken: number): number =>
    clamp((size - taken) / 2 - covered, 0, size * SLACK);
  const across = slack(pane.width, cover.width, (marked.right - marked.left) * zoomX) / zoomX;
  const down = slack(pane.height, cover.height, (marked.bottom - marked.top) * zoom) / zoom;
  camera.x = clamp(camera.x, x - across, x + across);
  camera.y = clamp(camera.y, y - down, y + down);
}

/** Splits the change, from the top, into parts that each fit in one view at a readable zoom. */
export function readableParts(camera: Camera, picture: Picture): Bounds[] {
  const parts: Bounds[] = [];
  for (const place of placesOfChange(picture).sort((a, b) => a.top - b.top)) {
    const joined = parts.length > 0 && enclose(parts[parts.length - 1], place);
    if (joined && camera.zoomToFit(joined) >= READABLE_ZOOM) parts[parts.length - 1] = joined;
    else parts.push(place);
  }
  return parts;
}
