// Where the camera goes for each kind of focus.

import { minBy } from '../ui/math';
import { groupHead } from './anchoring';
import { breadcrumbRoom } from './bands';
import { type Bounds, contains, enclose, middleOf, overlaps } from './bounds';
import { type Camera, MIN_TITLED_ZOOM, READABLE_ZOOM } from './camera';
import { centreChange, placesOfChange } from './change';
import { avoidEmptySpace, minimapCover } from './margins';
import { placesOf } from './paint/blocker';
import { isInPane, type Picture } from './picture';
import type { Focus, Selection } from './selection';

/** The screen pixels to show above and below a node that the keyboard has reached. */
const SURROUNDINGS = 90;

export function frame(camera: Camera, picture: Picture, focus: Focus): void {
  if (typeof focus === 'object') {
    if (focus.kind === 'group') {
      frameGroup(camera, picture, focus.id);
      return;
    }
    const [place] = selected(picture, focus);
    const blockers = placesOf(picture, picture.blockerOf(focus));
    if (place && blockers.length > 0) frameBlocker(camera, picture, place, blockers);
    else if (place) framePlace(camera, place);
    else frameStart(camera, picture);
    return;
  }
  if (focus === 'whole') {
    frameWhole(camera, picture);
    return;
  }
  const places = changed(picture, focus);
  if (places.length === 0) frameStart(camera, picture);
  else if (picture.scene.mode === 'inference') frameDifferences(camera, picture, places);
  else centreChange(camera, picture, places.reduce(enclose));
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
  if (camera.zoom < MIN_TITLED_ZOOM) framePlace(camera, place);
  camera.reveal(uncovered(camera, picture, withSurroundings(camera, place)));
}

export function withSurroundings(camera: Camera, place: Bounds): Bounds {
  const room = Math.min(SURROUNDINGS, camera.pane.height / 4) / camera.zoom;
  return { ...place, top: place.top - room, bottom: place.bottom + room };
}

/** After a fold, the view may lie beside the graph. This moves it back sideways, but only if it is far off. */
function returnToGraph(camera: Camera, picture: Picture): void {
  const { x, y } = camera;
  avoidEmptySpace(camera, picture);
  const isFar = Math.abs(camera.x - x) * camera.zoomX > camera.pane.width / 4;
  Object.assign(camera, isFar ? { y } : { x, y });
}

/** Moves only if the places are out of view, and zooms out only if they do not fit. */
export function keepInView(camera: Camera, picture: Picture, places: Bounds[]): void {
  if (places.length === 0) {
    returnToGraph(camera, picture);
    return;
  }
  const [{ view, y }, all] = [camera, uncovered(camera, picture, places.reduce(enclose))];
  if (contains(view, all)) return;
  const fitting = camera.zoomToFit(all);
  if (fitting >= Math.min(camera.zoom, READABLE_ZOOM)) {
    camera.zoom = Math.min(camera.zoom, fitting);
    camera.reveal(all);
    if (overlaps(view, camera.view)) return;
    // Nothing that was on screen is left, so there is no place to keep.
    camera.centreOn(all, Math.min(Math.max(camera.chosenZoom, camera.zoom), fitting));
  } else {
    // The places do not fit in one view, so showing any one of them is enough.
    if (places.some((place) => contains(view, place))) return;
    const distance = (place: Bounds): number => Math.abs(middleOf(place)[1] - y);
    camera.centreOn(minBy(places, distance), camera.zoom);
  }
  avoidEmptySpace(camera, picture);
}

/** Grows `bounds` by the room that the breadcrumb and the minimap cover. */
function uncovered(camera: Camera, picture: Picture, bounds: Bounds): Bounds {
  const top = bounds.top - breadcrumbRoom(picture.scene) / camera.zoom;
  return { ...bounds, top, right: bounds.right + minimapCover(camera) / camera.zoomX };
}

/** Shows the nearest part of what blocks a rewrite, and the selection too if both can be read at once. */
function frameBlocker(camera: Camera, picture: Picture, selection: Bounds, blockers: Bounds[]): void {
  const distance = ({ top }: Bounds): number => Math.abs(top - selection.top);
  const nearest = minBy(blockers, distance);
  const both = enclose(selection, nearest);
  const fitting = camera.zoomToFit(both);
  if (fitting >= MIN_TITLED_ZOOM) camera.centreOn(both, Math.min(fitting, 1));
  else camera.centreOn(nearest, 1);
  camera.fillWith(picture.bounds);
}

function frameGroup(camera: Camera, picture: Picture, id: number): void {
  const head = groupHead(picture, id);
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

/** Shows all shapes that differ from the stored ones if they can be read at once, or else the first. */
function frameDifferences(camera: Camera, picture: Picture, places: Bounds[]): void {
  const all = places.reduce(enclose);
  const fitting = camera.zoomToFit(all);
  const first = minBy(places, ({ top }) => top);
  if (fitting >= READABLE_ZOOM) camera.centreOn(all, Math.min(fitting, 1));
  else camera.centreOn(first, 1);
  avoidEmptySpace(camera, picture);
}

/** The places that a step touched. At step 0 with two panes, they are where stored and inferred shapes differ. */
export function changed(picture: Picture, focus: 'change' | 'start'): Bounds[] {
  return focus === 'start' && picture.scene.mode !== 'inference' ? [] : placesOfChange(picture);
}

/** Whether `focus` asks for a step's change, which takes the middle of the pane. */
export function isOnStep(picture: Picture, focus: Focus): boolean {
  return focus === 'change' && picture.scene.mode !== 'inference' && placesOfChange(picture).length > 0;
}

/** The boxes of everything that shows the selection, with the best one to go to first. */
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
