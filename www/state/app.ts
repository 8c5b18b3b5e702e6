import { batch, effect, signal } from '@preact/signals';
import { isRefusal } from '../core/client';
import { DownloadError, download, type Received } from '../core/download';
import { raiseAfter } from '../ui/delay';
import type { Format } from '../wasm/fuselens';
import { explainedPass, sidebarList } from './panels';
import { Session } from './session';
import { prepareSpare, takeCore } from './spare';

export type Screen =
  | { kind: 'empty' }
  | { kind: 'loading'; name: string }
  | { kind: 'open'; name: string; session: Session }
  | { kind: 'failed'; name: string; title: string; cause: string };

/** What opening a model is busy with. */
export type Phase = ({ kind: 'downloading' } & Received) | { kind: 'starting' | 'reading' | 'arranging' };

/** Most models open sooner, and show no sign of the wait. */
const SLOW_OPENING_MS = 400;
/** A worker for the next file starts this long after a model is drawn. */
const SPARE_DELAY_MS = 2000;

export const screen = signal<Screen>({ kind: 'empty' });

/** Rules files that came before their model. */
export const waitingRules = signal<readonly File[]>([]);

export const phase = signal<Phase>({ kind: 'starting' });
export const isOpeningSlow = signal(false);

let current = new AbortController();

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
  void open(
    name,
    (signal) => {
      const onProgress = (received: Received): void => {
        if (!signal.aborted) phase.value = { kind: 'downloading', ...received };
      };
      onProgress({ bytes: 0 });
      return download(url, { signal, onProgress });
    },
    target,
  );
}

export function closeModel(): void {
  current.abort();
  screen.value = { kind: 'empty' };
  prepareSpare();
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
  const core = takeCore();
  const onAbort = (action: () => void): void => attempt.signal.addEventListener('abort', action);
  onAbort(() => core.stop());
  onAbort(raiseAfter(isOpeningSlow, SLOW_OPENING_MS));
  const fail = (error: unknown): void => {
    if (attempt.signal.aborted) return;
    attempt.abort();
    screen.value = { kind: 'failed', name, ...explain(name, error) };
    if (isRefusal(error)) prepareSpare();
  };
  core.died.catch(fail);
  batch(() => {
    isOpeningSlow.value &&= screen.value.kind === 'loading';
    screen.value = { kind: 'loading', name };
  });
  const enter = (kind: 'starting' | 'reading' | 'arranging'): void => {
    attempt.signal.throwIfAborted();
    phase.value = { kind };
  };
  try {
    const arrival = getFile(attempt.signal).finally(() => enter('starting'));
    const [file] = await Promise.all([arrival, core.started]);
    enter('reading');
    const opened = await core.api.open(file, target);
    enter('arranging');
    // It asks for the first scene at once, so the worker lays that out while the page builds its panels.
    const session = new Session(core.api, { name, ...opened }, fail);
    if (waitingRules.value.length > 0) session.assumptions.addRules(waitingRules.value);
    waitingRules.value = [];
    sidebarList.value = 'steps';
    explainedPass.value = null;
    onAbort(() => session.close());
    onAbort(effect(() => prepareSpareAfter(session)));
    screen.value = { kind: 'open', name, session };
  } catch (error) {
    fail(error);
  }
}

function prepareSpareAfter({ stage }: Session): (() => void) | undefined {
  if (!stage.painted.value) return;
  const timer = setTimeout(prepareSpare, SPARE_DELAY_MS);
  return () => clearTimeout(timer);
}

function explain(name: string, error: unknown): { title: string; cause: string } {
  const cause = error instanceof Error ? error.message : String(error);
  const isExpected = isRefusal(error) || error instanceof DownloadError;
  return { title: isExpected ? `Cannot open ${name}` : `Fuselens stopped while working on ${name}`, cause };
}
