// Places the frames and titles of groups in a pane, in screen pixels. A band is the frame around an open group.

import type { Scene } from '../lib';
import { clamp } from '../ui/math';
import { type Bounds, grown, overlaps } from './bounds';
import type { TextWriter } from './paint/textWriter';
import { isInPane } from './picture';
import type { Side } from './selection';
import type { RenderedView } from './viewer';

const TITLE_HEIGHT = 20;
const LABEL_HEIGHT = 16;
/** Below this zoom, a closed group gets a label in place of the title on its card. */
const MIN_UNLABELLED_ZOOM = 0.65;
export const BREADCRUMB_HEIGHT = 28;
/** The room to the left of a title's text, which holds its plus or minus sign. */
export const TITLE_INDENT = 22;
export const CRUMB_GAP = 12;
const TITLE_PADDING = 8;
const MAX_TITLE_WIDTH = 260;
const INSET = 6;
/** A band of less height is not drawn, since it would only be a stripe. */
const MIN_BAND_HEIGHT = 8;

type Scope = Pick<RenderedView, 'picture' | 'theme' | 'pane' | 'view' | 'zoom' | 'zoomX'> & { side: Side };

export interface Band {
  id: number;
  text: string;
  depth: number;
  frame: Bounds;
}

export interface BandTitle {
  id: number;
  text: string;
  box: Bounds;
  /** The group's top has scrolled away, so its title is part of the breadcrumb. */
  isStuck: boolean;
  isOpen: boolean;
}

/** The height to keep clear at the top of a pane, for the titles of groups whose top has scrolled away. */
export function breadcrumbRoom(scene: Scene): number {
  return scene.bandIds.length > 0 ? BREADCRUMB_HEIGHT : 0;
}

/** The bands that a pane shows, outer ones before inner ones. */
export function bandsInView({ picture, pane, view, zoom, side }: Scope): Band[] {
  const { bandSpans, bandIds, bandTitles, bandDepths, strings } = picture.scene;
  const bands: Band[] = [];
  for (let band = 0; band < bandIds.length; band++) {
    const top = (bandSpans[2 * band] - view.top) * zoom;
    const bottom = (bandSpans[2 * band + 1] - view.top) * zoom;
    if (bottom < 0 || top > pane.height || bottom - top < MIN_BAND_HEIGHT) continue;
    if (!isInPane(picture.bandLook(band), side)) continue;
    const inset = INSET * (bandDepths[band] + 1);
    const frame = { left: inset, top, right: pane.width - inset, bottom };
    bands.push({ id: bandIds[band], text: strings[bandTitles[band]], depth: bandDepths[band], frame });
  }
  return bands;
}

/** Titles keep their size at any zoom. One that would cover another moves aside, or else is left out. */
export function titlesOf(bands: Band[], scope: Scope, textWriter: TextWriter): BandTitle[] {
  textWriter.setFont(`600 ${scope.picture.scene.metrics.titleSize}px ${scope.theme('font')}`);
  const widthOf = (text: string): number =>
    TITLE_INDENT + Math.min(textWriter.width(text), MAX_TITLE_WIDTH) + TITLE_PADDING;
  const titles = openTitles(bands, scope, widthOf);
  if (scope.zoom < MIN_UNLABELLED_ZOOM) addClosedLabels(titles, scope, widthOf);
  return titles;
}

type Measure = (text: string) => number;

/** Puts each closed group's label on its card, or else beside the label that is in its way. */
function addClosedLabels(titles: BandTitle[], scope: Scope, widthOf: Measure): void {
  const { picture, pane, view, zoom, zoomX, side } = scope;
  const { nodeIds, nodeTitles, strings } = picture.scene;
  for (const node of picture.closedGroups) {
    const card = picture.nodes.bounds(node);
    if (!overlaps(card, view) || !isInPane(picture.nodeLook(node), side)) continue;
    const text = strings[nodeTitles[node]];
    const width = Math.min(Math.max(widthOf(text), (card.right - card.left) * zoomX), pane.width - 2 * INSET);
    const centred = ((card.left + card.right) / 2 - view.left) * zoomX - width / 2;
    const top =
      (card.top - view.top) * zoom + Math.min(((card.bottom - card.top) * zoom - LABEL_HEIGHT) / 2, 0);
    const at = (left: number): Bounds => ({ left, top, right: left + width, bottom: top + LABEL_HEIGHT });
    const first = at(clamp(centred, INSET, pane.width - INSET - width));
    const blocker = titleAt(titles, first)?.box;
    const box = blocker
      ? [at(blocker.right + INSET), at(blocker.left - INSET - width)].find(
          (box) => box.left >= 0 && box.right <= pane.width && !titleAt(titles, box),
        )
      : first;
    if (box) titles.push({ id: nodeIds[node], text, box, isStuck: false, isOpen: false });
  }
}

function titleAt(titles: BandTitle[], place: Bounds): BandTitle | undefined {
  const inner = grown(place, -1, -1);
  return titles.findLast(({ box }) => overlaps(box, inner));
}

function openTitles(bands: Band[], { pane }: Scope, widthOf: Measure): BandTitle[] {
  const titles: BandTitle[] = [];
  let crumbLeft = INSET;
  for (const { id, text, frame } of bands.toSorted((a, b) => a.frame.top - b.frame.top)) {
    const isStuck = frame.top < (crumbLeft > INSET ? BREADCRUMB_HEIGHT - 4 : 0);
    if (isStuck && frame.bottom < BREADCRUMB_HEIGHT) continue;
    const top = isStuck ? (BREADCRUMB_HEIGHT - TITLE_HEIGHT) / 2 : frame.top + 2;
    const at = (left: number): Bounds => ({
      left,
      top,
      right: left + widthOf(text),
      bottom: top + TITLE_HEIGHT,
    });
    let box = at(isStuck ? crumbLeft : frame.left + 2);
    if (isStuck) crumbLeft = box.right + CRUMB_GAP;
    else {
      for (let other = titleAt(titles, box); other; other = titleAt(titles, box))
        box = at(other.box.right + INSET);
      if (box.left > frame.left + 2 && box.right > pane.width) continue;
    }
    titles.push({ id, text, box, isStuck, isOpen: true });
  }
  // The innermost names say the most, so a long breadcrumb loses its start.
  const excess = Math.max(crumbLeft - pane.width, 0);
  for (const { box } of titles.filter(({ isStuck }) => isStuck)) {
    box.left -= excess;
    box.right -= excess;
  }
  return titles;
}
