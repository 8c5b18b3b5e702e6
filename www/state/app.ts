import { batch, effect, signal } from '@preact/signals';
import { isRefusal } from '../core/client';
import { DownloadError, download, fileNameIn, type Received } from '../core/download';
import type { Linked } from '../core/sideFiles';
import { leaveComparison } from '../diff/entry';
import { raiseAfter } from '../ui/delay';
import type { Format } from '../wasm/fuselens';
import { sideFileNotice } from './assumptions';
import { explainedPass, sidebarList } from './panels';
import { type Notice, Session } from './session';
import { prepareSpare, takeCore } from './spare';

export type Screen =
  | { kind: 'empty' }
  | { kind: 'loading'; name: string }
  | { kind: 'open'; name: string; session: Session }
  | { kind: 'failed'; name: string; title: string; cause: string };

/** What opening a model is busy with. */
export type Phase = ({ kind: 'downloading' } & Received) | { kind: 'starting' | 'reading' | 'arranging' };

/** A file with several models. */
export interface Bundle {
  name: string;
  file: Blob;
  others: readonly File[];
  models: readonly string[];
  chosen: string;
}

interface Options {
  target?: Format;
  /** Which of a container's models, if not the first. */
  model?: string;
  /** Files that came with it, which may be its side files. */
  others?: readonly File[];
  /** Says whether it found another use for a file that the core refused. */
  otherwise?: () => Promise<boolean>;
}

/** Most models open sooner, and show no sign of the wait. */
const SLOW_OPENING_MS = 400;
/** A worker for the next file starts this long after a model is drawn. */
const SPARE_DELAY_MS = 2000;

export const screen = signal<Screen>({ kind: 'empty' });
screen.subscribe(({ kind }) => {
  if (kind === 'empty' || kind === 'loading') leaveComparison();
});

/** Where the model comes from, unless that is a file of the user's. */
export const modelUrl = signal<string | null>(null);

/** Rules files that came before their model. */
export const waitingRules = signal<readonly File[]>([]);

/** It outlasts a model that fails to open, so that another can be chosen. */
export const bundle = signal<Bundle | null>(null);

/** Files have come, and what they are is not known yet. */
export const isSorting = signal(false);

export const phase = signal<Phase>({ kind: 'starting' });
export const isOpeningSlow = signal(false);

let current = new AbortController();

export function openFile(file: File, options: Options): void {
  modelUrl.value = null;
  void open(file.name, async () => file, options);
}

export function chooseModel(from: Bundle, model: string): void {
  void open(from.name, async () => from.file, { model, others: from.others });
  bundle.value = { ...from, chosen: model };
}

export function openUrl(url: string, target?: Format): void {
  modelUrl.value = url;
  void open(
    fileNameIn(url),
    (signal) => {
      const onProgress = (received: Received): void => {
        if (!signal.aborted) phase.value = { kind: 'downloading', ...received };
      };
      onProgress({ bytes: 0 });
      return download(url, { signal, onProgress });
    },
    { target },
  );
}

/** A browser hands a dropped folder over as a file that cannot be read. */
export function refuseFolder(name: string): void {
  closeModel();
  screen.value = {
    kind: 'failed',
    name,
    title: `Cannot open ${name}`,
    cause: 'This is a folder, not a model file.',
  };
}

export function closeModel(): void {
  current.abort();
  screen.value = { kind: 'empty' };
  modelUrl.value = null;
  bundle.value = null;
  isSorting.value = false;
  prepareSpare();
}

/** Abandons whatever model is open or opening, with its worker and its memory. */
async function open(
  name: string,
  getFile: (signal: AbortSignal) => Promise<Blob>,
  { target, model, others = [], otherwise }: Options,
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
    isSorting.value = false;
    if (model === undefined) bundle.value = null;
  });
  const enter = (kind: 'starting' | 'reading' | 'arranging'): void => {
    attempt.signal.throwIfAborted();
    phase.value = { kind };
  };
  try {
    const arrival = getFile(attempt.signal).finally(() => enter('starting'));
    const [file] = await Promise.all([arrival, core.started]);
    enter('reading');
    const offer = (models: readonly string[], chosen: string): void => {
      if (models.length > 1 && !attempt.signal.aborted) bundle.value = { name, file, others, models, chosen };
    };
    const { origin, linked, ...opened } = await core.api
      .open(file, target, model, others)
      .catch(async (error) => {
        if (!isRefusal(error) || model !== undefined) throw error;
        const [models, isTaken] = await Promise.all([core.api.modelsIn(file), otherwise?.()]);
        if (isTaken && !attempt.signal.aborted) closeModel();
        offer(models, models[0]);
        throw error;
      });
    enter('arranging');
    offer(origin.models, origin.name);
    const ownName = origin.models.length > 1 ? origin.name.slice(origin.name.lastIndexOf('/') + 1) : name;
    // It asks for the first scene at once, so the worker lays that out while the page builds its panels.
    const session = new Session(core.api, { name: ownName, ...opened }, fail);
    session.assumptions.shortfalls.value = linked.shortfalls;
    session.notice.value = withRemarks(session.notice.value, linked, origin.caveat);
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

/** Adds what there is to say of the files to what there is to say of the model. */
function withRemarks(notice: Notice | null, linked: Linked, caveat?: string | null): Notice | null {
  const remarks = [notice, sideFileNotice({ ...linked, taken: [] })];
  if (caveat) remarks.push({ tone: 'warning', title: 'The file may hold more models', lines: [caveat] });
  const [first, ...rest] = remarks.filter((remark) => remark !== null);
  return first ? { ...first, lines: [first, ...rest].flatMap((remark) => remark.lines) } : null;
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
