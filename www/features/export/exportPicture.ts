import type { RenderedView } from '../../canvas/viewer';
import type { Scene, SvgOptions } from '../../lib';
import { startCore } from '../../state/cores';
import { clamp } from '../../ui/math';
import { saveAs } from '../../ui/saveAs';
import { boundsOf, type Extent } from './extents';
import { rasterise, scaleFor } from './png';

export interface ExportOptions {
  /** The file's name, without its extension. */
  stem: string;
  rendered: RenderedView;
  titles: string[];
  extent: Extent;
  isDark: boolean;
  format: 'svg' | 'png';
}

const MAX_COORDINATE = 2 ** 31 - 1;

/** Saves the picture, and returns the scale that it was saved at. Rejects with a sentence for the user. */
export async function exportPicture(options: ExportOptions, abortSignal: AbortSignal): Promise<number> {
  const { stem, rendered, titles, extent, isDark, format } = options;
  const { scene, sides } = rendered.picture;
  const bounds = boundsOf(extent, rendered);
  if (format === 'png') {
    // A picture that is plainly too large is refused before the browser has to parse its SVG.
    const { left, top, right, bottom } = bounds ?? rendered.picture.bounds;
    const within = (start: number, end: number, size: number): number =>
      Math.max(Math.min(end, size) - Math.max(start, 0), 1);
    scaleFor(within(left, right, scene.width) * sides.length, within(top, bottom, scene.height));
  }
  const clip =
    bounds &&
    [bounds.left, bounds.top, bounds.right, bounds.bottom].map((side) =>
      Math.round(clamp(side, -MAX_COORDINATE, MAX_COORDINATE)),
    );
  const svg = await writeSvg(scene, { titles, clip, isDark }, abortSignal);
  const { png, scale } = format === 'png' ? await rasterise(svg) : { png: null, scale: 1 };
  if (!abortSignal.aborted)
    saveAs(png ?? svg, `${stem}${extentLabel(extent, clip)}${isDark ? '-dark' : ''}.${format}`);
  return scale;
}

/**
 * The part of a file's name that says what was exported. A view is named by its top left corner. A change
 * adds nothing to the name.
 */
function extentLabel(extent: Extent, clip?: number[] | null): string {
  if (extent === 'view') return clip ? `-view-x${clip[0]}-y${clip[1]}` : '-view';
  return extent === 'whole' ? '-whole' : '';
}

/** Writes the SVG in a worker of its own. Stopping that worker cancels the export and frees its memory. */
async function writeSvg(scene: Scene, options: SvgOptions, abortSignal: AbortSignal): Promise<Blob> {
  const core = startCore();
  abortSignal.addEventListener('abort', () => core.stop());
  try {
    return await core.svg(scene, options);
  } finally {
    core.stop();
  }
}
