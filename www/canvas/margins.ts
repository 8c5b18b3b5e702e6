// What covers the edges of a pane, and how the camera keeps from showing empty space.
import { enclose } from './bounds';
import { type Camera, LEAST_DETAILED_ZOOM } from './camera';
import type { Picture } from './picture';

/** A narrower pane has no room for the minimap. */
export const LEAST_MAPPED_WIDTH = 280;
const MINIMAP_COVER = 64;

/** How much of the right of a pane the minimap can hide. */
export function minimapCover({ pane }: Camera): number {
  return pane.width < LEAST_MAPPED_WIDTH ? 0 : MINIMAP_COVER;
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
