import { isInPane } from '../picture';
import { isLegible, type Painter, paintedArea } from './painter';

export function paintLabels(painter: Painter): void {
  const { context, textWriter, picture, theme, view } = painter;
  const { strings, labelTexts, metrics } = picture.scene;
  const hasText = isLegible(painter, metrics.textSize - 1);
  for (const label of picture.labels.search(paintedArea(painter))) {
    const look = picture.labelLook(label);
    if (!isInPane(look, painter.side)) continue;
    const { left, top, right, bottom } = picture.labels.bounds(label);
    const [x, y, width, height] = [left - view.left, top - view.top, right - left, bottom - top];
    const text = strings[labelTexts[label]];
    const isChanged = look.status === 'changed';
    textWriter.setFont(`${look.kind === 'repeated' ? 'italic ' : ''}${metrics.textSize}px ${theme('font')}`);
    if (isChanged) {
      context.beginPath();
      context.roundRect(x - 3, y - 1, Math.min(textWriter.width(text), width) + 6, height + 2, 4);
      context.fillStyle = theme('changed-soft');
      context.fill();
      context.strokeStyle = theme('changed');
      context.lineWidth = 1;
      context.stroke();
    }
    if (!hasText) continue;
    if (painter.selected.labels.has(label)) context.fillStyle = theme('selected');
    else if (isChanged || painter.hovered.labels.has(label)) context.fillStyle = theme('text');
    else context.fillStyle = theme(look.kind);
    textWriter.write(text, x, y + height / 2 + 0.5, width, 'left');
  }
}
