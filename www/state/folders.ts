/** The files directly inside a dropped folder. */
export async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const [reader, files] = [folder.createReader(), [] as File[]];
  for (;;) {
    // Each call gives the next batch of entries.
    const entries = await new Promise<FileSystemEntry[]>((resolve) =>
      reader.readEntries(resolve, () => resolve([])),
    );
    if (entries.length === 0) return files;
    for (const entry of entries.filter((entry): entry is FileSystemFileEntry => entry.isFile)) {
      await new Promise((resolve) => entry.file((file) => resolve(files.push(file)), resolve));
    }
  }
}

/** The first folder of a drop. It can be had only while the event is being handled. */
export function droppedFolder({ dataTransfer }: DragEvent): FileSystemDirectoryEntry | undefined {
  const entries = [...(dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry());
  return entries.find((entry): entry is FileSystemDirectoryEntry => entry?.isDirectory ?? false);
}
