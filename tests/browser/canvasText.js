// Records the texts that are painted on the graph's canvas, with their places.
import { graphCanvas, nextFrame } from './canvas.js';

/** Starts recording. Call this before a model is opened. */
export function noteTexts(page) {
  return page.evaluate(() => {
    const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.clearRect = function (...area) {
      this.canvas.texts = [];
      clearRect.apply(this, area);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
      const matrix = this.getTransform();
      const point = matrix.transformPoint({ x, y });
      const size = Number(/([\d.]+)px/.exec(this.font)[1]) * matrix.d;
      this.canvas.texts?.push({ text, x: point.x, y: point.y, size });
      fillText.call(this, text, x, y, ...rest);
    };
  });
}

/** The texts in view in each of `count` panes. `x` and `y` are shares of the pane, and `size` is in pixels. */
export async function textsInPanes(page, count) {
  await nextFrame(page);
  const { texts, width, height } = await graphCanvas(page).evaluate(({ texts, width, height }) => ({
    texts,
    width,
    height,
  }));
  return Array.from({ length: count }, (_, pane) =>
    texts
      .map((text) => ({ ...text, x: (text.x * count) / width - pane, y: text.y / height }))
      .filter(({ x, y }) => x > 0 && x < 1 && y > 0 && y < 1),
  );
}
