import type { OpenModel, Shortfall } from '../../wasm/fuselens';

export interface LinkedFiles {
  /** The names of the files that the model asked for, and of those that it did not. */
  taken: string[];
  unused: string[];
  shortfalls: Shortfall[];
}

/** A `File` has no folder, so it is matched to the one path in the model that ends in its name. */
export function linkSideFiles(model: OpenModel, files: readonly File[]): LinkedFiles {
  const wanted = model.shortfalls().filter((shortfall) => shortfall.is_wanted);
  const namesFor = (file: File): string[] => [
    ...new Set(
      wanted.map((shortfall) => shortfall.file).filter((name) => name.split(/[/\\]/).at(-1) === file.name),
    ),
  ];
  const taken = files.filter((file) => namesFor(file).length === 1);
  if (taken.length > 0) model.addSideFiles(taken.flatMap(namesFor), taken);
  return {
    taken: taken.map((file) => file.name),
    unused: files.filter((file) => !taken.includes(file)).map((file) => file.name),
    shortfalls: model.shortfalls(),
  };
}
