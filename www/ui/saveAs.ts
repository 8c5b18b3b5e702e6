import { safeName } from './fileNames';

/** After this time any browser has begun the download, and no longer needs the object URL. */
const ADDRESS_LIFETIME_MS = 60_000;

export function saveAs(file: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: safeName(name),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), ADDRESS_LIFETIME_MS);
}
