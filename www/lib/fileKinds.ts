// Tells the files that feed an input from others. The first bytes decide, since names mislead.

const PICTURE =
  /^(\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|....ftyp(avif|hei[cx]|mif1))/s;
const VALUES = /^(\x93NUMPY|RIFF....WAVE)/s;
const ENDINGS = /\.(np[yz]|png|jpe?g|webp|gif|bmp|avif|heic|wav|bin|raw)$/i;

/** One character for each byte. A file that cannot be read has none. */
async function headOf(file: Blob): Promise<string> {
  const head = await file
    .slice(0, 16)
    .arrayBuffer()
    .catch(() => new ArrayBuffer(0));
  return String.fromCharCode(...new Uint8Array(head));
}

export async function isPicture(file: Blob): Promise<boolean> {
  return PICTURE.test(await headOf(file));
}

/** Raw values are left out: a `.bin` file may as well be a model, or its weights. */
export async function isSurelyFeed(file: File): Promise<boolean> {
  const head = await headOf(file);
  return PICTURE.test(head) || VALUES.test(head) || (head.startsWith('PK') && /\.npz$/i.test(file.name));
}

/** Whether a file of a folder is one of its samples. */
export function isNamedAsFeed({ name }: File): boolean {
  return ENDINGS.test(name) && !name.startsWith('.');
}
