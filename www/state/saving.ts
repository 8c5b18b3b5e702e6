import type { Format } from '../wasm/fuselens';

/** Long enough for any browser to have begun the download, which then no longer needs the address. */
const ADDRESS_LIFETIME_MS = 60_000;

/** `face.tflite` after 17 steps is `face.step17.tflite`. */
export function savedName(original: string, step: number, format: Format): string {
  const stem = original.replace(/\.[^.]*$/, '') || 'model';
  return step === 0 ? `${stem}.${format}` : `${stem}.step${step}.${format}`;
}

export function saveAs(file: Blob, name: string): void {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), ADDRESS_LIFETIME_MS);
}
