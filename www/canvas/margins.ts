// What covers the edges of a pane, and how the camera keeps from showing empty space.
import { enclose } from './bounds';
import { type Camera, MIN_DETAILED_ZOOM } from './camera';
import type { Picture } from './picture';

/** A narrower pane has no room for the minimap. */
export const MIN_MAPPED_WIDTH = 280;
const MINIMAP_COVER = 64;

/** How much of the right of a pane the minimap can hide. */
export function minimapCover({ pane }: Camera): number {
  return pane.width < MIN_MAPPED_WIDTH ? 0 : MINIMAP_COVER;
}

/** Moves the camera so that the graph fills the pane. It goes by the graph's width here, which is seldom its widest. */
export function avoidEmptySpace(camera: Camera, picture: Picture): void {
  const { x } = camera;
  camera.fillWith(picture.bounds);
  if (camera.zoom < MIN_DETAILED_ZOOM) return;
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
