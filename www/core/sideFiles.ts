import { OpenModel, type Shortfall } from '../wasm/fuselens';

export interface Linked {
  /** The names of the files that the model asked for, and of those that it did not. */
  taken: string[];
  unused: string[];
  shortfalls: Shortfall[];
}

/** A dropped file has no folder, so it goes by the last step of the model's name for it, if only one ends so. */
export function linkSideFiles(model: OpenModel, files: readonly File[]): Linked {
  const wanted = model.shortfalls().filter((lack) => lack.is_wanted);
  const namesFor = (file: File): string[] => [
    ...new Set(wanted.map((lack) => lack.file).filter((name) => name.split(/[/\\]/).at(-1) === file.name)),
  ];
  const taken = files.filter((file) => namesFor(file).length === 1);
  if (taken.length > 0) model.addSideFiles(taken.flatMap(namesFor), taken);
  return {
    taken: taken.map((file) => file.name),
    unused: files.filter((file) => !taken.includes(file)).map((file) => file.name),
    shortfalls: model.shortfalls(),
  };
}

/** The file's name, and why it is no model either. */
export function withCause(file: File): string {
  try {
    new OpenModel(file).free();
    return file.name;
  } catch (error) {
    if (!(error instanceof Error && error.name === 'Refusal')) throw error;
    return `${file.name}. ${error.message}`;
  }
}
