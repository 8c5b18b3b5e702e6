// Hands the files of one sample to the core. The browser decodes pictures, and the core does all the rest.
import { FeedList, type Preprocessing } from '../../wasm/fuselens';
import { refusal } from '../errors';
import { isPicture } from '../fileKinds';

/** A file for an input. */
export interface FeedFile {
  /** The input's position. Without one, an `.npz` feeds the inputs that it names. */
  input?: number;
  file: File;
  preprocessing: Preprocessing;
}

/** Calls `use` with the files as the core takes them. */
export async function withFeeds<Result>(
  files: readonly FeedFile[],
  use: (feeds: FeedList) => Result,
): Promise<Awaited<Result>> {
  const feeds = new FeedList();
  try {
    for (const { input, file, preprocessing } of files) {
      if (await isPicture(file)) {
        const { width, height, rgba } = await decode(file);
        feeds.addPixels(input, file.name, width, height, rgba, preprocessing);
      } else feeds.addFile(input, file.name, file, preprocessing);
    }
    return await use(feeds);
  } finally {
    feeds.free();
  }
}

async function decode(file: File): Promise<{ width: number; height: number; rgba: Uint8Array }> {
  let bitmap: ImageBitmap | undefined;
  try {
    // By default a bitmap is turned upright, as its EXIF data says.
    bitmap = await createImageBitmap(file, { colorSpaceConversion: 'none', premultiplyAlpha: 'none' });
    const { width, height } = bitmap;
    const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    if (!context) throw new Error('no canvas');
    context.drawImage(bitmap, 0, 0);
    const rgba = new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
    // A 2D canvas multiplies colours by their alpha, which rounds them. A texture or a video frame does not.
    const isExact =
      isOpaque(rgba) ||
      readAsTexture(bitmap, rgba) ||
      ((await framesKeepColours()) && (await readAsFrame(bitmap, rgba)));
    if (isExact) return { width, height, rgba };
  } catch {
    const message = `${file.name}: The browser cannot decode this picture. It is damaged, too large, or of a kind that the browser lacks.`;
    throw refusal(message);
  } finally {
    bitmap?.close();
  }
  throw refusal(
    `${file.name}: Without WebGL, this browser changes the colours of translucent pixels. Save the picture without transparency.`,
  );
}

function isOpaque(rgba: Uint8Array): boolean {
  for (let alpha = 3; alpha < rgba.length; alpha += 4) if (rgba[alpha] < 255) return false;
  return true;
}

/** Gives false if there is no WebGL, or it cannot hold the picture. */
function readAsTexture(bitmap: ImageBitmap, rgba: Uint8Array): boolean {
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2');
  if (!gl) return false;
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  const isHeld = gl.checkFramebufferStatus(gl.FRAMEBUFFER) === gl.FRAMEBUFFER_COMPLETE;
  if (isHeld) gl.readPixels(0, 0, bitmap.width, bitmap.height, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
  gl.getExtension('WEBGL_lose_context')?.loseContext();
  return isHeld;
}

/** WebKit's frames round them as a canvas does, and older browsers have none. */
async function framesKeepColours(): Promise<boolean> {
  if (!('VideoFrame' in globalThis)) return false;
  const [faint, read] = [Uint8ClampedArray.of(10, 200, 100, 7), new Uint8Array(4)];
  const bitmap = await createImageBitmap(new ImageData(faint, 1), { premultiplyAlpha: 'none' });
  return (await readAsFrame(bitmap, read)) && read.every((value, at) => value === faint[at]);
}

/** Gives false if the frame is in a form that we do not read. */
async function readAsFrame(bitmap: ImageBitmap, rgba: Uint8Array): Promise<boolean> {
  const frame = new VideoFrame(bitmap, { timestamp: 0 });
  try {
    const { format } = frame;
    if (format !== 'RGBA' && format !== 'BGRA') return false;
    await frame.copyTo(rgba);
    if (format === 'BGRA')
      for (let at = 0; at < rgba.length; at += 4) [rgba[at], rgba[at + 2]] = [rgba[at + 2], rgba[at]];
    return true;
  } finally {
    frame.close();
  }
}
