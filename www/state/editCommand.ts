// The line for a POSIX shell that makes the page's edits with `fuselens edit`.
import { safeName, stemAt } from '../ui/fileNames';
import type { OpenModel } from './screen';

export function editCommand({ name, bundle, session }: OpenModel): string {
  const { stem, search, assumptions, edits } = session;
  const { editSteps, settings } = search.value;
  const words = [
    ...['fuselens', 'edit', asPath(name)],
    ...(bundle ? [`--model=${bundle.chosen}`] : []),
    // The ending picks the target.
    ...['-o', asPath(safeName(`${stemAt(stem, editSteps.length)}.${settings.target}`))],
    ...assumptions.rulesFiles.value.flatMap((file) => ['--rules', asPath(file)]),
    ...edits.flags.value,
  ];
  return words.map(quoted).join(' ');
}

const asPath = (name: string): string => (name.startsWith('-') ? `./${name}` : name);

/** A terminal acts on a control character even inside quotes, so `printf` writes those. */
function quoted(word: string): string {
  if (/^[\w./:,@+-][\w./:,@+=-]*$/.test(word)) return word;
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, '0')}`;
  const printed = (text: string): string =>
    `'"$(printf '${Array.from(new TextEncoder().encode(text), octal).join('')}')"'`;
  return `'${word.replaceAll("'", `'\\''`).replace(/(?:(?!\n)[\p{Cc}\p{Cf}])+/gu, printed)}'`;
}
