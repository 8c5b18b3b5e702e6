// Joins a download's pieces into one `Blob`. A browser holds a `Blob` made of bytes in memory, so a large
// download is spooled: written to a temporary file in the browser's own storage.
import type { Download } from '../../wasm/fuselens';

export interface DownloadedFile {
  file: Blob;
  warnings: string[];
}

export const MAX_IN_MEMORY = 64 << 20;
/** The worker pauses after this many bytes, since only then does the garbage collector free the pieces written. */
const BETWEEN_PAUSES = 4 << 20;
const SPOOL_FOLDER = 'fuselens-downloads';
/** A spool file is removed after this time, since nothing tells a page when its download is over. */
const SPOOL_LIFETIME_MS = 30 * 60_000;

type Piece = Blob | { start: number; end: number };

export async function collect(download: Download): Promise<DownloadedFile> {
  try {
    const spool = download.newBytes() > MAX_IN_MEMORY ? await openSpool(download.newBytes()) : null;
    const parts = spool ? await throughSpool(download, spool) : inMemory(download);
    return { file: new Blob(parts), warnings: download.warnings() };
  } finally {
    download.free();
  }
}

export async function removeOldSpools(): Promise<void> {
  const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle(SPOOL_FOLDER);
  for await (const name of folder.keys()) {
    if (Date.now() - Number.parseInt(name, 10) > SPOOL_LIFETIME_MS) await folder.removeEntry(name);
  }
}

function* piecesOf(download: Download): Generator<Blob | Uint8Array<ArrayBuffer>> {
  for (let piece = download.nextPiece(); piece; piece = download.nextPiece()) yield piece;
}

function inMemory(download: Download): BlobPart[] {
  // A `Blob` of its own hands a long piece to the browser at once, so that it is not held twice.
  const isLong = (piece: BlobPart): boolean => piece instanceof Uint8Array && piece.length > 1 << 16;
  return Array.from(piecesOf(download), (piece) => (isLong(piece) ? new Blob([piece]) : piece));
}

interface Spool {
  handle: FileSystemFileHandle;
  writer: FileSystemSyncAccessHandle;
}

/** Creates a spool file. Returns null if the browser gives the page no storage, or too little. */
async function openSpool(size: number): Promise<Spool | null> {
  try {
    const root = await navigator.storage.getDirectory();
    const folder = await root.getDirectoryHandle(SPOOL_FOLDER, { create: true });
    const handle = await folder.getFileHandle(`${Date.now()} ${crypto.randomUUID()}`, { create: true });
    const writer = await handle.createSyncAccessHandle();
    writer.truncate(size);
    return { handle, writer };
  } catch {
    return null;
  }
}

async function throughSpool(download: Download, { handle, writer }: Spool): Promise<BlobPart[]> {
  const pieces: Piece[] = [];
  let [end, pausedAt] = [0, 0];
  try {
    for (const piece of piecesOf(download)) {
      if (piece instanceof Blob) pieces.push(piece);
      else if (writer.write(piece, { at: end }) < piece.length) throw new Error('the disk is full');
      else {
        pieces.push({ start: end, end: end + piece.length });
        end += piece.length;
      }
      if (end - pausedAt > BETWEEN_PAUSES) {
        pausedAt = end;
        await new Promise((wake) => setTimeout(wake));
      }
    }
  } finally {
    writer.close();
  }
  const spooled = await handle.getFile();
  return pieces.map((piece) => (piece instanceof Blob ? piece : spooled.slice(piece.start, piece.end)));
}
