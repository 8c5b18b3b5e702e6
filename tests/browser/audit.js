// Checks whatever the page shows now: with axe-core, and for controls that are pushed out or overlap.
import axe from 'axe-core';

const BARS = '.header, .toolbar, .drawer-tabs, .playback';

/** Returns the accessibility faults, one a line. Colours are checked in both schemes. */
export async function audit(page) {
  // Unlike a script element, `evaluate` is not subject to a Content-Security-Policy.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const faults = await misplacedControls(page);
  for (const [colorScheme, runOnly] of [['dark', ['color-contrast']], ['light']]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(
      (runOnly) => window.axe.run({ runOnly, resultTypes: ['violations'], preload: false }),
      runOnly,
    );
    for (const { id, impact, nodes } of violations) {
      if (impact !== 'serious' && impact !== 'critical') continue;
      faults.push(
        ...nodes.map(({ target, failureSummary }) => `${colorScheme} ${id} ${target}: ${failureSummary}`),
      );
    }
  }
  return faults;
}

function misplacedControls(page) {
  return page.locator(BARS).evaluateAll((bars) =>
    bars.flatMap((bar) => {
      const room = bar.getBoundingClientRect();
      const controls = [...bar.querySelectorAll('button, select, input, h1')]
        .filter((control) => control.checkVisibility() && !control.closest('[popover], dialog'))
        .map((control) => [control.ariaLabel ?? control.textContent, control.getBoundingClientRect()]);
      const overlap = (a, b) =>
        Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
      return controls.flatMap(([name, box], index) => [
        ...(box.right > Math.min(room.right, innerWidth) + 1 || box.width < 20
          ? [`${name} has no room`]
          : []),
        ...controls
          .slice(0, index)
          .flatMap(([other, its]) => (overlap(box, its) ? [`${name} overlaps ${other}`] : [])),
      ]);
    }),
  );
}
