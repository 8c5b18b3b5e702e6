// What the page shows. `opening.ts` changes it as files come, and `address.ts` as the user goes back or forward.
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
  /** Null for a file of the user's. */
  url: string | null;
  bundle: Bundle | null;
  /** Ends its download and its worker, and so frees its memory. */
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

/** What opening a model is busy with. */
export type Phase =
  ({ kind: 'downloading' } & DownloadProgress) | { kind: 'starting' | 'reading' | 'arranging' };

/** It stays, with the user's work, until another model has opened in its place. */
export const openModel = signal<OpenModel | null>(null);
/** The start page covers the open model. */
export const isAtStart = signal(false);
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

/** Files have come, and what they are is not known yet. */
export const isClassifyingFiles = signal(false);

export const phase = signal<Phase>({ kind: 'starting' });
export const isOpeningSlow = signal(false);

export function dismissFailure(): void {
  failure.value = null;
}

/** Gives up whatever is being opened, or has failed to. */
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
