// Paints open groups, in screen pixels: their frames go under the graph, and their titles over it.
import { type Band, type BandTitle, BREADCRUMB_HEIGHT, CRUMB_GAP, TITLE_INDENT } from '../bands';
import type { Painter } from './painter';
import { paintFoldSign } from './signs';

const CORNER = 7;

export function paintBandFrames({ context, theme, pane }: Painter, bands: Band[]): void {
  context.strokeStyle = theme('band-outline');
  context.lineWidth = 1;
  for (const { frame, depth } of bands) {
    // Nested frames alternate between two fills, since stacked tints would hide the graph.
    context.fillStyle = theme(depth % 2 === 0 ? 'band' : 'background');
    // A band may be millions of pixels tall.
    const top = Math.round(Math.max(frame.top, -2 * CORNER));
    const bottom = Math.round(Math.min(frame.bottom, pane.height + 2 * CORNER));
    context.beginPath();
    context.roundRect(
      frame.left + 0.5,
      top + 0.5,
      Math.round(frame.right - frame.left) - 1,
      bottom - top - 1,
      CORNER,
    );
    context.fill();
    context.stroke();
  }
}

export function paintBandTitles(painter: Painter, titles: BandTitle[]): void {
  const { context, textWriter, theme, pane, hover } = painter;
  const crumbs = titles.filter(({ isStuck }) => isStuck);
  if (crumbs.length > 0) {
    context.fillStyle = theme('background');
    context.fillRect(0, 0, pane.width, BREADCRUMB_HEIGHT);
    context.fillStyle = theme('band-outline');
    context.fillRect(0, BREADCRUMB_HEIGHT - 1, pane.width, 1);
  }
  textWriter.setFont(`600 ${painter.picture.scene.metrics.titleSize}px ${theme('font')}`);
  for (const title of titles) {
    const { left, top, right, bottom } = title.box;
    const middle = Math.round((top + bottom) / 2);
    const isHovered = hover?.kind === (title.isOpen ? 'band' : 'group') && hover.id === title.id;
    context.beginPath();
    context.roundRect(left, Math.round(top), right - left, bottom - top, 5);
    context.fillStyle = theme(isHovered ? 'traced' : 'group');
    context.fill();
    if (!title.isOpen) {
      context.strokeStyle = theme('group-outline');
      context.lineWidth = 1;
      context.stroke();
    }
    paintFoldSign(painter, title.isOpen ? 'minus' : 'plus', left + TITLE_INDENT / 2 + 1, middle);
    context.fillStyle = theme('text');
    textWriter.write(title.text, left + TITLE_INDENT, middle + 0.5, right - left - TITLE_INDENT - 4, 'left');
    context.fillStyle = theme('muted');
    if (crumbs.indexOf(title) > 0) textWriter.write('›', left - CRUMB_GAP / 2, middle, CRUMB_GAP, 'center');
  }
}
