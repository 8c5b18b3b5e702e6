import { safeName } from './fileNames';

/** Long enough for any browser to have begun the download, which then no longer needs the address. */
const ADDRESS_LIFETIME_MS = 60_000;

export function saveAs(file: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: safeName(name),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), ADDRESS_LIFETIME_MS);
}
