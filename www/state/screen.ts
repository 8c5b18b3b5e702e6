// Which screen the page shows. `opening.ts` changes it as files come, and the link feature on Back and Forward.
import { batch, computed, signal } from '@preact/signals';
import { leaveComparison } from './comparison';
import type { DownloadProgress } from './download';
import type { Session } from './session';

/** A file with several models. */
export interface Bundle {
  name: string;
  file: Blob;
  others: readonly File[];
  models: readonly string[];
  chosen: string;
}

/** One request to open a model. It lasts while the model opens, and then while it is open or its failure is shown. */
export interface Source {
  /** Ties an entry of the browser's history to this request, and to none from before a reload. */
  id: string;
  name: string;
  /** The model's address, or null for a local file. */
  url: string | null;
  bundle: Bundle | null;
  /** Ends the download and the worker, which frees the model's memory. */
  close(): void;
}

export interface OpenModel extends Source {
  session: Session;
  /** Why the model that a link named did not open, if this one stands in for it. */
  linkFault?: string;
}

export interface Failure extends Source {
  title: string;
  cause: string;
}

export type Screen =
  | { kind: 'empty' }
  | ({ kind: 'loading' } & Source)
  | ({ kind: 'open' } & OpenModel)
  | ({ kind: 'failed' } & Failure);

/** The phase that opening a model has reached. */
export type Phase =
  ({ kind: 'downloading' } & DownloadProgress) | { kind: 'starting' | 'reading' | 'arranging' };

/** The open model stays, with the user's work on it, until another model has opened in its place. */
export const openModel = signal<OpenModel | null>(null);
/** Whether the start page hides the open model. */
const isAtStart = signal(false);
export const opening = signal<Source | null>(null);
export const failure = signal<Failure | null>(null);

export const shownModel = computed(() => (isAtStart.value ? null : openModel.value));

export const screen = computed((): Screen => {
  if (opening.value) return { kind: 'loading', ...opening.value };
  if (shownModel.value) return { kind: 'open', ...shownModel.value };
  return failure.value ? { kind: 'failed', ...failure.value } : { kind: 'empty' };
});

/** Rules files that came before their model. */
export const waitingRules = signal<readonly File[]>([]);

/** True from when files arrive until it is known which are models, rules and side files. */
export const isClassifyingFiles = signal(false);

export const phase = signal<Phase>({ kind: 'starting' });
export const isOpeningSlow = signal(false);

export function dismissFailure(): void {
  failure.value = null;
}

/** Stops opening a model, and clears any failure to open one. */
export function abandonOpening(): void {
  batch(() => {
    opening.peek()?.close();
    opening.value = null;
    isClassifyingFiles.value = false;
    dismissFailure();
  });
}

export function showStart(): void {
  show(true);
}

export function showOpenModel(): void {
  show(false);
}

function show(isStart: boolean): void {
  batch(() => {
    abandonOpening();
    leaveComparison();
    isAtStart.value = isStart;
  });
}
