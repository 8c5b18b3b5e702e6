import type { Band, BandTitle } from '../bands';
import { MIN_DETAILED_ZOOM } from '../camera';
import { paintBandFrames, paintBandTitles } from './bands';
import { paintBlocker } from './blocker';
import { paintDimming } from './dimming';
import { paintEdges } from './edges';
import { paintLabels } from './labels';
import { paintHalos, paintNodes } from './nodes';
import { paintOverview } from './overview';
import type { Painter } from './painter';

export function paintPane(painter: Painter, left: number, bands: Band[], titles: BandTitle[]): void {
  const { context, zoom, pane } = painter;
  context.save();
  context.translate(left, 0);
  context.beginPath();
  context.rect(0, 0, pane.width, pane.height);
  context.clip();
  context.textBaseline = 'middle';
  painter.textWriter.forgetFont();
  paintBandFrames(painter, bands);
  if (zoom < MIN_DETAILED_ZOOM) {
    paintEdges(painter);
    paintOverview(painter);
  } else {
    context.save();
    context.scale(zoom, zoom);
    paintHalos(painter);
    context.restore();
    paintEdges(painter);
    context.save();
    context.scale(zoom, zoom);
    paintLabels(painter);
    paintNodes(painter);
    context.restore();
    painter.textWriter.forgetFont();
  }
  paintDimming(painter);
  paintBlocker(painter);
  paintBandTitles(painter, titles);
  context.restore();
}
