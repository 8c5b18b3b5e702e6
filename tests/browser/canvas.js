// Reads the pixels of the graph's canvas.

export const graphCanvas = (page) => page.getByLabel(/^The graph/);
export const minimap = (page) => page.getByRole('img', { name: 'Minimap' });

/**
 * The runs of rows that hold a `--graph-*` colour, top first, as boxes in the window. `part` is the span of the
 * canvas's width to look at.
 */
export function patches(canvas, token, part = [0, 1]) {
  return canvas.evaluate(
    (canvas, [token, [from, to]]) => {
      const probe = new OffscreenCanvas(1, 1).getContext('2d');
      probe.fillStyle = getComputedStyle(canvas).getPropertyValue(`--graph-${token}`);
      probe.fillRect(0, 0, 1, 1);
      const pixels = (context, ...size) => new Uint32Array(context.getImageData(0, 0, ...size).data.buffer);
      const [colour] = pixels(probe, 1, 1);
      const { width, height } = canvas;
      const all = pixels(canvas.getContext('2d'), width, height);
      const { x, y } = canvas.getBoundingClientRect();
      const [start, end] = [Math.round(from * width), Math.round(to * width)];
      const found = [];
      for (let row = 0; row < height; row++) {
        const line = all.subarray(row * width + start, row * width + end);
        if (!line.includes(colour)) continue;
        const [left, right] = [x + start + line.indexOf(colour), x + start + line.lastIndexOf(colour) + 1];
        const last = found.at(-1);
        if (last?.bottom !== y + row) found.push({ top: y + row, bottom: y + row + 1, left, right });
        else
          Object.assign(last, {
            bottom: y + row + 1,
            left: Math.min(last.left, left),
            right: Math.max(last.right, right),
          });
      }
      return found;
    },
    [token, part],
  );
}

/** Waits until a colour is on the canvas, and gives its patches. */
export async function awaitPatches(canvas, token, part) {
  for (let tries = 0; tries < 300; tries++) {
    const found = await patches(canvas, token, part);
    if (found.length > 0) return found;
    await nextFrame(canvas.page());
  }
  throw new Error(`Nothing was painted in the colour "${token}".`);
}

export function nextFrame(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}

export async function scroll(page, pixels) {
  await graphCanvas(page).dispatchEvent('wheel', { deltaY: pixels });
  await nextFrame(page);
}
