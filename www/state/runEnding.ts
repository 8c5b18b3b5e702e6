import { type FeedFile, isRefusal } from '../lib';

/** What to tell the user of an error that ended a run on these files. `refused` is the title if the core meant it. */
export function whyItEnded(error: unknown, files: readonly FeedFile[], refused: string) {
  const cause = error instanceof Error ? error.message : String(error);
  const name = files.find(({ file }) => cause.startsWith(`${file.name}: `))?.file.name;
  if (name) return { title: `Cannot feed ${name}`, cause: cause.slice(name.length + 2), isOfFile: true };
  // Wasm reports a failed allocation by this word alone.
  const why = /^unreachable/i.test(cause)
    ? 'It most likely needs more memory than the browser gives.'
    : cause;
  return { title: isRefusal(error) ? refused : 'The run broke off', cause: why, isOfFile: false };
}
