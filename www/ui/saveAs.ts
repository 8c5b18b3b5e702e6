import { safeName } from './fileNames';

/** After this time any browser has begun the download, and no longer needs the object URL. */
const ADDRESS_LIFETIME_MS = 60_000;
/** Safari treats a download as a navigation, so one that has not yet begun is cancelled by the next. */
const BETWEEN_DOWNLOADS_MS = 500;

export function saveAs(file: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: safeName(name),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), ADDRESS_LIFETIME_MS);
}

/** For a second file that the same click saves. */
export function saveNextAs(file: Blob, name: string): void {
  setTimeout(() => saveAs(file, name), BETWEEN_DOWNLOADS_MS);
}
