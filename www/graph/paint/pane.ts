import type { Band, BandTitle } from '../bands';
import { LEAST_DETAILED_ZOOM } from '../camera';
import { paintBandFrames, paintBandTitles } from './bands';
import type { Brush } from './brush';
import { paintEdges } from './edges';
import { paintLabels } from './labels';
import { paintHalos, paintNodes } from './nodes';
import { paintObstacle } from './obstacle';
import { paintOverview } from './overview';
import { paintVeil } from './veil';

export function paintPane(brush: Brush, left: number, bands: Band[], titles: BandTitle[]): void {
  const { context, zoom, pane } = brush;
  context.save();
  context.translate(left, 0);
  context.beginPath();
  context.rect(0, 0, pane.width, pane.height);
  context.clip();
  context.textBaseline = 'middle';
  brush.lettering.forgetFont();
  paintBandFrames(brush, bands);
  if (zoom < LEAST_DETAILED_ZOOM) {
    paintEdges(brush);
    paintOverview(brush);
  } else {
    context.save();
    context.scale(zoom, zoom);
    paintHalos(brush);
    context.restore();
    paintEdges(brush);
    context.save();
    context.scale(zoom, zoom);
    paintLabels(brush);
    paintNodes(brush);
    context.restore();
    brush.lettering.forgetFont();
  }
  paintVeil(brush);
  paintObstacle(brush);
  paintBandTitles(brush, titles);
  context.restore();
}
