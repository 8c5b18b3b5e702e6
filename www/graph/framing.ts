// Where the camera goes for each kind of focus.

import { headOf } from './anchoring';
import { breadcrumbRoom } from './bands';
import { around, type Bounds, contains, enclose, middleOf, overlaps } from './bounds';
import { type Camera, LEAST_DETAILED_ZOOM } from './camera';
import { placesOf } from './paint/obstacle';
import { isInPane, type Picture } from './picture';
import type { Focus, Selection } from './selection';

const READABLE_ZOOM = 0.7;
/** Titles can still be read. */
const LEAST_CHANGE_ZOOM = 0.45;
/** A narrower pane has no room for the minimap. */
export const LEAST_MAPPED_WIDTH = 280;
/** How much of the right of a pane it can hide. */
const MINIMAP_COVER = 64;
/** On screen, above and below a node that is walked to. */
const SURROUNDINGS = 90;

export function frame(camera: Camera, picture: Picture, focus: Focus): void {
  if (typeof focus === 'object') {
    if (focus.kind === 'group') {
      frameGroup(camera, picture, focus.id);
      return;
    }
    const [place] = selected(picture, focus);
    const obstacles = placesOf(picture, picture.obstacleOf(focus));
    if (place && obstacles.length > 0) frameObstacle(camera, picture, place, obstacles);
    else if (place) framePlace(camera, place);
    else frameStart(camera, picture);
    return;
  }
  if (focus === 'whole') {
    frameWhole(camera, picture);
    return;
  }
  const places = changed(picture, focus);
  if (places.length > 0) frameChange(camera, picture, places);
  else frameStart(camera, picture);
}

export function frameWhole(camera: Camera, picture: Picture): void {
  camera.centreOn(picture.bounds, Math.min(camera.zoomToFit(picture.bounds), 1));
  camera.chosenZoom = camera.zoom;
}

/** Brings a place to the middle, where it can be read. */
export function framePlace(camera: Camera, place: Bounds): void {
  camera.centreOn(place, camera.zoom < READABLE_ZOOM ? 1 : camera.zoom);
}

/** Moves no further than it must to show a place and its edges' labels, at a zoom where they can be read. */
export function keepPlaceInView(camera: Camera, picture: Picture, place: Bounds): void {
  if (camera.zoom < LEAST_CHANGE_ZOOM) framePlace(camera, place);
  camera.reveal(uncovered(camera, picture, withSurroundings(camera, place)));
}

export function withSurroundings(camera: Camera, place: Bounds): Bounds {
  const room = Math.min(SURROUNDINGS, camera.pane.height / 4) / camera.zoom;
  return { ...place, top: place.top - room, bottom: place.bottom + room };
}

/** Folding may leave the place that was kept at the graph's edge. A small move is not worth losing it for. */
function leaveTheMargin(camera: Camera, picture: Picture): void {
  const { x, y } = camera;
  avoidEmptySpace(camera, picture);
  const isFar = Math.abs(camera.x - x) * camera.zoomX > camera.pane.width / 4;
  Object.assign(camera, isFar ? { y } : { x, y });
}

/** Moves only if the change is out of view, and zooms out only if it does not fit. */
export function keepChangeInView(camera: Camera, picture: Picture, places: Bounds[]): void {
  if (places.length === 0) {
    leaveTheMargin(camera, picture);
    return;
  }
  const [{ view, y }, all] = [camera, uncovered(camera, picture, places.reduce(enclose))];
  if (contains(view, all)) return;
  const fitting = camera.zoomToFit(all);
  if (
    fitting >= Math.min(camera.zoom, picture.scene.mode === 'inference' ? READABLE_ZOOM : LEAST_CHANGE_ZOOM)
  ) {
    camera.zoom = Math.min(camera.zoom, fitting);
    camera.reveal(all);
    if (overlaps(view, camera.view)) return;
    // Nothing that was on screen is left, so there is no place to keep.
    camera.centreOn(all, Math.min(Math.max(camera.chosenZoom, camera.zoom), fitting));
  } else {
    // Too much for one view: any of it will do, and a step's results are best.
    const results = picture.changes.nodes.filter((node) => {
      const { status, kind } = picture.nodeLook(node);
      return status !== 'removed' && kind !== 'group';
    });
    const best = results.length > 0 ? results.map((node) => picture.nodes.bounds(node)) : places;
    if (best.some((place) => contains(view, place))) return;
    const distance = (place: Bounds): number => Math.abs(middleOf(place)[1] - y);
    camera.centreOn(
      best.reduce((a, b) => (distance(b) < distance(a) ? b : a)),
      camera.zoom,
    );
  }
  avoidEmptySpace(camera, picture);
}

/** With room for the breadcrumb and the minimap beside it. */
function uncovered(camera: Camera, picture: Picture, bounds: Bounds): Bounds {
  const top = bounds.top - breadcrumbRoom(picture.scene) / camera.zoom;
  const cover = camera.pane.width < LEAST_MAPPED_WIDTH ? 0 : MINIMAP_COVER;
  return { ...bounds, top, right: bounds.right + cover / camera.zoomX };
}

/** The nearest place of the obstacle, and the selection too if both can be read at once. */
function frameObstacle(camera: Camera, picture: Picture, selection: Bounds, obstacles: Bounds[]): void {
  const distance = ({ top }: Bounds): number => Math.abs(top - selection.top);
  const nearest = obstacles.reduce((best, next) => (distance(next) < distance(best) ? next : best));
  const both = enclose(selection, nearest);
  const fitting = camera.zoomToFit(both);
  if (fitting >= LEAST_CHANGE_ZOOM) camera.centreOn(both, Math.min(fitting, 1));
  else camera.centreOn(nearest, 1);
  camera.fillWith(picture.bounds);
}

function frameGroup(camera: Camera, picture: Picture, id: number): void {
  const head = headOf(picture, id);
  if (head) framePlace(camera, head);
  else frameStart(camera, picture);
}

function frameStart(camera: Camera, picture: Picture): void {
  if (picture.nodes.count === 0) return;
  // Inputs come first in a scene, but one that is read late lies far down.
  let first = picture.nodes.bounds(0);
  for (let node = 1; node < picture.nodes.count && picture.nodeLook(node).kind === 'input'; node++) {
    if (picture.nodes.bounds(node).top < first.top) first = picture.nodes.bounds(node);
  }
  const whole = camera.zoomToFit(picture.bounds);
  camera.centreOn(first, whole >= READABLE_ZOOM ? Math.min(whole, 1) : 1);
  avoidEmptySpace(camera, picture);
}

function frameChange(camera: Camera, picture: Picture, places: Bounds[]): void {
  const isInference = picture.scene.mode === 'inference';
  const all = places.reduce(enclose);
  const fitting = camera.zoomToFit(all);
  if (fitting >= (isInference ? READABLE_ZOOM : LEAST_CHANGE_ZOOM)) {
    camera.centreOn(all, Math.min(fitting, 1));
  } else if (isInference) {
    const first = places.reduce((best, next) => (next.top < best.top ? next : best));
    camera.centreOn(first, 1);
  } else {
    // Too much for one view. A step's result is at its lower end.
    const last = places.reduce((best, next) => (next.top > best.top ? next : best));
    camera.centreOn(last, LEAST_CHANGE_ZOOM);
    camera.panBy(0, camera.pane.height / 3);
  }
  avoidEmptySpace(camera, picture);
}

/** A graph is seldom as wide where the camera is as at its widest. */
export function avoidEmptySpace(camera: Camera, picture: Picture): void {
  const { x } = camera;
  camera.fillWith(picture.bounds);
  if (camera.zoom < LEAST_DETAILED_ZOOM) return;
  const { top, bottom } = camera.view;
  const band = { ...picture.bounds, top, bottom };
  const boxes = [picture.nodes, picture.labels].flatMap((index) =>
    index.search(band).map((item) => index.bounds(item)),
  );
  if (boxes.length === 0) return;
  const { left, right } = boxes.reduce(enclose);
  camera.x = x;
  camera.fillWith({ ...picture.bounds, left, right });
}

/** The places that a step touched. Stored beside inferred has them even at the start: where the two differ. */
export function changed(picture: Picture, focus: 'change' | 'start'): Bounds[] {
  if (focus === 'start' && picture.scene.mode !== 'inference') return [];
  const { nodes, edges, labels } = picture.changes;
  const arrowheads = (): Bounds[] =>
    edges.map((edge) => picture.curve(edge)).map(({ x1, y1 }) => around(x1, y1, 40));
  if (picture.scene.mode === 'single') return picture.written.map((node) => picture.nodes.bounds(node));
  if (nodes.length > 0) return nodes.map((node) => picture.nodes.bounds(node));
  return labels.length > 0 ? labels.map((label) => picture.labels.bounds(label)) : arrowheads();
}

/** The best place comes first. */
export function selected(picture: Picture, selection: Selection): Bounds[] {
  const { nodes, labels, rows, edges } = picture.partsOf(selection);
  const holders = [...nodes, ...rows.slice(0, 1).map((row) => picture.nodeOfRow(row))];
  const places = [
    ...holders.map((node) => ({ look: picture.nodeLook(node), bounds: picture.nodes.bounds(node) })),
    ...labels.map((label) => ({ look: picture.labelLook(label), bounds: picture.labels.bounds(label) })),
    ...edges.map((edge) => ({ look: picture.edgeLook(edge), bounds: picture.edges.bounds(edge) })),
  ];
  const onSide = places.filter(({ look }) => isInPane(look, selection.side));
  return (onSide.length > 0 ? onSide : places).map(({ bounds }) => bounds);
}
