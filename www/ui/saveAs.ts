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

/** Without its folders, and without what could hide its ending or mean something to a file system. */
function safeName(name: string): string {
  const last = name.split(/[/\\]/).at(-1) ?? '';
  return (
    last
      .replace(/[\p{C}<>:"|?*]/gu, '_')
      .replace(/^[.\s]+|[.\s]+$/g, '')
      .slice(-120) || 'file'
  );
}

/** `face` for `face.tflite` or `face.tflite.gz`. */
export function stemOf(name: string): string {
  return name.replace(/\.[^.]*(\.gz)?$/i, '') || 'model';
}
