import { formatNumber } from '../../ui/text';

/** Chromium and Firefox allow no canvas with a longer side. The limit on area keeps a canvas within 512 MB. */
const MAX_SIDE = 32_767;
const MAX_AREA = 2 ** 27;
const SHARP_SCALE = 2;
/** At a smaller scale, the text cannot be read. */
const MIN_SCALE = 0.6;

/** The scale from SVG to PNG pixels. Throws if the text would be too small to read. */
export function scaleFor(width: number, height: number): number {
  const fits = Math.min(MAX_SIDE / Math.max(width, height), Math.sqrt(MAX_AREA / (width * height)));
  if (fits >= MIN_SCALE) return Math.min(fits, SHARP_SCALE);
  const length = formatNumber(Math.round(Math.max(width, height)));
  throw new Error(
    `At ${length} pixels long, this is too large for a PNG that could be read. Use SVG, fold the graph into groups, or export a smaller part.`,
  );
}

export async function rasterise(svg: Blob): Promise<{ png: Blob; scale: number }> {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  try {
    await image.decode();
    const scale = scaleFor(image.width, image.height);
    const canvas = document.createElement('canvas');
    canvas.width = Math.floor(image.width * scale);
    canvas.height = Math.floor(image.height * scale);
    canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
    const png = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
    if (!png) throw new Error('This browser cannot make so large a PNG. Use SVG, or export a smaller part.');
    return { png, scale };
  } finally {
    URL.revokeObjectURL(image.src);
  }
}
