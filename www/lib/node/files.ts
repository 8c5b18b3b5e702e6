// Finds side files and saves models, under the command's rules (`src/cli/opening.rs` and `saving.rs`).
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, extname, join, parse, sep } from 'node:path';
import { transfer } from 'comlink';
import type { Download } from '../../wasm/fuselens';
import { isRefusal, refusal } from '../errors';
import type { Destination, Files } from '../worker/library';
import { SyncBlob } from './blob';

const OUTSIDE = "lies outside the model's folder, so it was not read";
const ENDINGS: Record<string, string[]> = { tflite: ['.tflite', '.lite', '.tfl'], circle: ['.circle'] };
const CHUNK = 1 << 20;

/** The real paths of the files that this worker has opened. */
const opened: string[] = [];

function realPath(path: string): string | undefined {
  try {
    return fs.realpathSync(path);
  } catch {
    return undefined;
  }
}

function openFile(path: string): Blob {
  const blob = SyncBlob.ofFile(path);
  opened.push(fs.realpathSync(path));
  return blob as unknown as Blob;
}

export const files: Files = {
  open(file) {
    if (typeof file !== 'string') return new Blob([file]);
    try {
      return openFile(file);
    } catch (error) {
      throw refusal(`${file}: ${(error as Error).message}`);
    }
  },

  /** The name comes from the model, so neither it nor a link may lead out of the model's folder. */
  beside(model, name) {
    if (typeof model !== 'string') return undefined;
    if (parse(name).root || name.replaceAll(sep, '/').split('/').includes('..')) return OUTSIDE;
    const folder = fs.realpathSync(dirname(model));
    const path = realPath(join(folder, name));
    if (!path || !fs.statSync(path).isFile()) return undefined;
    // Download caches link a model and its weights to two files in one other folder.
    const isBesideRealModel = dirname(path) === dirname(fs.realpathSync(model));
    if (!path.startsWith(join(folder, sep)) && !isBesideRealModel) return OUTSIDE;
    try {
      return openFile(path);
    } catch (error) {
      return `could not be read (${(error as Error).message})`;
    }
  },

  async deliver(download, to) {
    try {
      const warnings = download.warnings();
      if (to) write(download, to);
      const parts = to ? [] : [...chunksOf(download)];
      return transfer(
        { parts, warnings },
        parts.map(({ buffer }) => buffer),
      );
    } catch (error) {
      const isOfFile = isRefusal(error) || (error instanceof Error && 'code' in error);
      throw isOfFile ? refusal(`${to ? `${to.path}: Not written. ` : ''}${(error as Error).message}`) : error;
    } finally {
      download.free();
    }
  },
};

/** With a `buffer`, a chunk is valid only until the next. */
function* chunksOf(download: Download, buffer?: Uint8Array<ArrayBuffer>): Generator<Uint8Array<ArrayBuffer>> {
  for (let piece = download.nextPiece(); piece; piece = download.nextPiece()) {
    if (piece instanceof Uint8Array) yield piece;
    else
      for (let at = 0; at < piece.size; at += CHUNK)
        yield (piece as unknown as SyncBlob).slice(at, at + CHUNK).read(buffer);
  }
}

/** Writes beside the destination and then renames, so that a failure leaves what was there. */
function write(download: Download, { path, format, model, isContainer }: Destination): void {
  const endings = ENDINGS[format];
  if (!endings.includes(extname(path).toLowerCase())) {
    const remedy =
      'To convert it, call optimize() with a target. For any other name, write the Blob that save() gives.';
    throw refusal(`The model's format asks for a name that ends in ${endings[0]}. ${remedy}`);
  }
  const real = realPath(path);
  const isModel = typeof model === 'string' && real === realPath(model);
  if (real && isModel && isContainer)
    throw refusal('This is the file that holds the model, and the rest of it would be lost.');
  if (real && !isModel && opened.includes(real))
    throw refusal("This is the model's side file, and its weights would be lost.");
  const existing = real ? fs.statSync(real) : undefined;
  if (existing && !existing.isFile()) throw refusal('This is no plain file.');
  const temporary = join(dirname(real ?? path), `.fuselens-${randomUUID()}`);
  const file = fs.openSync(temporary, 'wx');
  try {
    try {
      if (existing) fs.fchmodSync(file, existing.mode);
      for (const chunk of chunksOf(download, new Uint8Array(CHUNK))) fs.writeFileSync(file, chunk);
      fs.fsyncSync(file);
    } finally {
      fs.closeSync(file);
    }
    fs.renameSync(temporary, real ?? path);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
