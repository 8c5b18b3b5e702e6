// Open groups: where their frames and titles lie in a pane, in screen pixels.
import type { Scene } from '../wasm/fuselens';
import type { Bounds } from './bounds';
import type { Lettering } from './paint/lettering';
import type { Sight } from './viewer';

export const TITLE_HEIGHT = 20;
export const BREADCRUMB_HEIGHT = 28;
/** Left of a title's text, for its minus. */
export const TITLE_INDENT = 22;
export const CRUMB_GAP = 12;
const TITLE_PADDING = 8;
const MOST_TITLE_WIDTH = 260;
const INSET = 6;
/** Thinner frames would only be stripes. */
const LEAST_BAND_HEIGHT = 8;

type Scope = Pick<Sight, 'picture' | 'theme' | 'pane' | 'view' | 'zoom'>;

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
}

/** What to keep clear at the top of a pane. */
export function breadcrumbRoom(scene: Scene): number {
  return scene.bandIds.length > 0 ? BREADCRUMB_HEIGHT : 0;
}

/** Outer before inner. */
export function bandsInView({ picture, pane, view, zoom }: Scope): Band[] {
  const { bandSpans, bandIds, bandTitles, bandDepths, strings } = picture.scene;
  const bands: Band[] = [];
  for (let band = 0; band < bandIds.length; band++) {
    const top = (bandSpans[2 * band] - view.top) * zoom;
    const bottom = (bandSpans[2 * band + 1] - view.top) * zoom;
    if (bottom < 0 || top > pane.height || bottom - top < LEAST_BAND_HEIGHT) continue;
    const inset = INSET * (bandDepths[band] + 1);
    const frame = { left: inset, top, right: pane.width - inset, bottom };
    bands.push({ id: bandIds[band], text: strings[bandTitles[band]], depth: bandDepths[band], frame });
  }
  return bands;
}

/** From far away, a title that would cover another is left out. */
export function titlesOf(bands: Band[], { theme, picture, pane }: Scope, lettering: Lettering): BandTitle[] {
  lettering.setFont(`600 ${picture.scene.metrics.titleSize}px ${theme('font')}`);
  const titles: BandTitle[] = [];
  let [crumbLeft, freeTop] = [INSET, 0];
  for (const { id, text, frame } of bands.toSorted((a, b) => a.frame.top - b.frame.top)) {
    const isStuck = frame.top < (crumbLeft > INSET ? BREADCRUMB_HEIGHT - 4 : 0);
    if (isStuck ? frame.bottom < BREADCRUMB_HEIGHT : frame.top < freeTop) continue;
    if (frame.bottom - frame.top < 2 * TITLE_HEIGHT) continue;
    const [left, top] = isStuck
      ? [crumbLeft, (BREADCRUMB_HEIGHT - TITLE_HEIGHT) / 2]
      : [frame.left + 2, frame.top + 2];
    const right = left + TITLE_INDENT + Math.min(lettering.width(text), MOST_TITLE_WIDTH) + TITLE_PADDING;
    titles.push({ id, text, box: { left, top, right, bottom: top + TITLE_HEIGHT }, isStuck });
    if (isStuck) crumbLeft = right + CRUMB_GAP;
    else freeTop = frame.top + TITLE_HEIGHT - 4;
  }
  // The innermost names say the most, so a long breadcrumb loses its start.
  const excess = Math.max(crumbLeft - pane.width, 0);
  for (const { box } of titles.filter(({ isStuck }) => isStuck)) {
    box.left -= excess;
    box.right -= excess;
  }
  return titles;
}
