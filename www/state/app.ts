import { signal } from '@preact/signals';
import { Core, isRefusal } from '../core/client';
import { DownloadError, download } from '../core/download';
import type { Format } from '../wasm/fuselens';
import { explainedPass, sidebarList } from './panels';
import { defaultPasses } from './passChoice';
import { Session } from './session';

export type Screen =
  | { kind: 'empty' }
  | { kind: 'loading'; name: string }
  | { kind: 'open'; name: string; session: Session }
  | { kind: 'failed'; name: string; title: string; cause: string };

export const screen = signal<Screen>({ kind: 'empty' });

/** Rules files that came before their model. */
export const waitingRules = signal<readonly File[]>([]);

/** A worker that is waiting for the next file. */
let spare: Core | undefined;
let current = new AbortController();

/** Gets a worker ready while the page waits for a file. */
export function prepare(): void {
  const core = new Core();
  spare = core;
  // The next file then starts its own worker, which reports the cause if it lasts.
  core.warmUp().catch(() => {
    if (spare !== core) return;
    core.stop();
    spare = undefined;
  });
}

/** Opens the first model among them. Rules go to that, or else to the open model, or else wait for one. */
export function takeFiles(files: readonly File[]): void {
  const rules = files.filter((file) => /\.json$/i.test(file.name));
  const model = files.find((file) => !rules.includes(file));
  if (model) void open(model.name, async () => model);
  if (rules.length === 0) return;
  const now = screen.value;
  if (now.kind === 'open') now.session.assumptions.addRules(rules);
  else waitingRules.value = [...waitingRules.value, ...rules];
}

export function openUrl(url: string, target?: Format): void {
  const name = url.split(/[?#]/)[0].split('/').at(-1) || 'model';
  void open(name, (signal) => download(url, signal), target);
}

export function closeModel(): void {
  current.abort();
  screen.value = { kind: 'empty' };
  if (!spare) prepare();
}

/** Abandons whatever model is open or opening, with its worker and its memory. */
async function open(
  name: string,
  getFile: (signal: AbortSignal) => Promise<Blob>,
  target?: Format,
): Promise<void> {
  current.abort();
  current = new AbortController();
  const attempt = current;
  const core = spare ?? new Core();
  spare = undefined;
  attempt.signal.addEventListener('abort', () => core.stop());
  const fail = (error: unknown): void => {
    if (attempt.signal.aborted) return;
    attempt.abort();
    screen.value = { kind: 'failed', name, ...explain(name, error) };
  };
  core.died.catch(fail);
  screen.value = { kind: 'loading', name };
  try {
    const [file] = await Promise.all([getFile(attempt.signal), core.started]);
    const { overview, passes, inputs } = await core.api.open(file);
    const settings = { passes: defaultPasses(passes), target: target ?? overview.format, skipped: [] };
    await core.api.configure(settings);
    attempt.signal.throwIfAborted();
    const session = new Session(core.api, { name, overview, passes, inputs, settings }, fail);
    if (waitingRules.value.length > 0) session.assumptions.addRules(waitingRules.value);
    waitingRules.value = [];
    sidebarList.value = 'steps';
    explainedPass.value = null;
    attempt.signal.addEventListener('abort', () => session.close());
    screen.value = { kind: 'open', name, session };
  } catch (error) {
    fail(error);
  }
}

function explain(name: string, error: unknown): { title: string; cause: string } {
  const cause = error instanceof Error ? error.message : String(error);
  const isExpected = isRefusal(error) || error instanceof DownloadError;
  return { title: isExpected ? `Cannot open ${name}` : `Fuselens stopped while working on ${name}`, cause };
}
