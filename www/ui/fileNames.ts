// The names of downloads. Each says what the file holds, so that different things do not share a name.
import type { Cut, Origin } from '../lib';

/** File systems allow 255 bytes, and a browser may add a number. */
const LONGEST_NAME = 180;
const LONGEST_LABEL = 75;
const ENDING = /\.[^./]*(\.gz)?$/i;

const baseName = (path: string): string => path.split(/[/\\]/).at(-1) ?? '';
const flattened = (path: string): string => path.replace(/^[./\\]+/, '').replace(/[/\\]+/g, '-');

/** Drops a name's folders, and any character that could hide its extension or mean something to a file system. */
export function safeName(name: string): string {
  const safe = baseName(name)
    .replace(/[\p{C}<>:"|?*]/gu, '_')
    .replace(/^[.\s]+|[.\s]+$/g, '');
  return shortened(safe, LONGEST_NAME) || 'file';
}

/** Cuts out the middle of a long name. Similar names may differ at either end, so both ends stay. */
function shortened(text: string, most: number): string {
  const letters = [...text];
  if (letters.length <= most) return text;
  return `${letters.slice(0, most / 3).join('')}__${letters.slice((-2 * most) / 3).join('')}`;
}

/** `face` for `face.tflite` or `face.tflite.gz`. */
function stemOf(name: string): string {
  return name.replace(ENDING, '') || 'model';
}

/**
 * The extension for a saved C array: that of the file it came from, since a header cannot stand in for a
 * source file.
 */
export function sourceEnding(fileName: string, { name }: Origin): string {
  const path = name.includes('/') ? name.slice(0, name.lastIndexOf('/')) : fileName;
  return /\.(c|cc|cpp|cxx|ino|h|hh|hpp|hxx|inc)(\.gz)?$/i.exec(path)?.[1] ?? 'cc';
}

/** A unique name for a file of an archive: its own name, or else its path, or else its number and its path. */
export function memberName(
  paths: readonly string[],
  index: number,
  spellings = [baseName, flattened],
): string {
  const unique = spellings.find((spell) => {
    // Most file systems ignore letter case.
    const names = paths.map((path) => safeName(spell(path)).toLowerCase());
    return names.indexOf(names[index]) === names.lastIndexOf(names[index]);
  });
  return unique ? unique(paths[index]) : `${index + 1}-${flattened(paths[index])}`;
}

/** How the names of a model's downloads begin: with the file's name, or the model's own if the file holds several. */
export function modelStem(fileName: string, { models, name }: Origin): string {
  if (models.length < 2) return stemOf(fileName);
  // A compressed container is listed in place of its models, and one of those may have this model's name.
  const mayHideModels = models.some((path) => path !== name && /\.(?!(tflite|circle)$)[^./]*$/i.test(path));
  return memberName(models.map(stemOf), models.indexOf(name), mayHideModels ? [flattened] : undefined);
}

/** `face.step17.subgraph2`. Step 0 and the first subgraph are left out. */
export function stemAt(stem: string, step: number, subgraph = 0): string {
  return `${stem}${step > 0 ? `.step${step}` : ''}${subgraph > 0 ? `.subgraph${subgraph}` : ''}`;
}

/** `hand.step17.task`, or `models.step17.tar.gz`. */
export function bundleName(fileName: string, { bundle }: Origin, step: number): string {
  return stemAt(stemOf(fileName), step) + (ENDING.exec(fileName)?.[0] ?? `.${bundle}`);
}

/** `t23.conv1_kernel`. Only the index is sure to differ from every other tensor's. */
export function tensorLabel({ index, name }: { index: number; name: string }): string {
  // A converter joins the names of what it has fused with semicolons, and may name a layer's Python package too.
  const fullest = name.split(';').reduce((best, part) => (part.length > best.length ? part : best));
  const words = fullest
    .replace(/(^|\/)(?:[a-z]+\.){2,}(?=_?[A-Z])/g, '$1')
    .replace(/[^\p{L}\p{N}-]+/gu, '_')
    .replace(/^_|_$/g, '');
  return words ? `t${index}.${shortened(words, LONGEST_LABEL)}` : `t${index}`;
}

/** `part.from-t3-t4.to-t9`. */
export function cutLabel({ from = [], to = [] }: Cut): string {
  const side = (word: string, tensors: number[]): string[] =>
    tensors.length > 0 ? [[word, ...tensors.map((id) => `t${id}`)].join('-')] : [];
  return ['part', ...side('from', from), ...side('to', to)].join('.');
}
