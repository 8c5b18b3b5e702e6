// The core reads a `Blob` through `FileReaderSync`, which Node lacks. In Node's worker, these stand in for both.
import { fstatSync, openSync, readSync, statSync } from 'node:fs';

/** Bytes of memory or of a file. `read` fills `into` with those from `offset` on. */
interface Range {
  read(into: Uint8Array, offset: number): void;
  start: number;
  size: number;
}

export class SyncBlob {
  readonly size: number;
  readonly #ranges: Range[];

  constructor(parts: (SyncBlob | Uint8Array | Range)[]) {
    this.#ranges = parts.flatMap((part) => {
      if (!(part instanceof Uint8Array)) return part instanceof SyncBlob ? part.#ranges : part;
      const read: Range['read'] = (into, offset) => into.set(part.subarray(offset, offset + into.length));
      return { read, start: 0, size: part.length };
    });
    this.size = this.#ranges.reduce((sum, { size }) => sum + size, 0);
  }

  /** The file stays open until the worker ends, so another may take its place meanwhile. */
  static ofFile(path: string): SyncBlob {
    const kind = statSync(path);
    if (!kind.isFile())
      throw new Error(
        kind.isDirectory()
          ? 'This is a folder, not a file.'
          : 'This is no plain file. Give its bytes instead.',
      );
    const file = openSync(path, 'r');
    const { size, mtimeMs } = fstatSync(file);
    function read(into: Uint8Array, offset: number): void {
      let [done, last] = [0, 1];
      for (; done < into.length && last > 0; done += last)
        last = readSync(file, into, done, Math.min(into.length - done, 1 << 30), offset + done);
      const now = fstatSync(file);
      if (done < into.length || now.size !== size || now.mtimeMs !== mtimeMs)
        throw new DOMException(
          `${path} has changed on disk since it was opened. Open it again.`,
          'NotReadableError',
        );
    }
    return new SyncBlob([{ read, start: 0, size }]);
  }

  slice(start: number, end: number): SyncBlob {
    const kept: Range[] = [];
    let at = 0;
    for (const range of this.#ranges) {
      const [from, to] = [Math.max(start - at, 0), Math.min(end - at, range.size)];
      if (from < to) kept.push({ read: range.read, start: range.start + from, size: to - from });
      at += range.size;
    }
    return new SyncBlob(kept);
  }

  /** Reads all the bytes, into the start of `into` if that is given. */
  read(into = new Uint8Array(this.size)): Uint8Array<ArrayBuffer> {
    let at = 0;
    for (const { read, start, size } of this.#ranges) {
      read(into.subarray(at, at + size), start);
      at += size;
    }
    return into.subarray(0, at);
  }
}

export class FileReaderSync {
  readAsArrayBuffer(blob: SyncBlob): ArrayBuffer {
    return blob.read().buffer;
  }
}
