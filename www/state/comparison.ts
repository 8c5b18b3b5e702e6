// Which two files are compared. The `compare` feature draws them.
import { signal } from '@preact/signals';
import { Feeds } from './feeds';

export interface ModelFile {
  name: string;
  blob: Blob;
  /** Which of a container's models, if not the first. */
  model?: string;
  /** Files that came with this one, and may be its side files. */
  others?: readonly File[];
}

/** The two files being compared. A comparison hides the open model, which is still there afterwards. */
export const compared = signal<readonly [ModelFile, ModelFile] | null>(null);
export const comparisonState = signal<'loading' | 'drawn' | 'failed'>('loading');

/** The inputs that both models get. */
export const comparedFeeds = signal(new Feeds());

export function compareModels(a: ModelFile, b: ModelFile): void {
  comparisonState.value = 'loading';
  compared.value = [a, b];
}

export function leaveComparison(): void {
  compared.value = null;
  comparedFeeds.value = new Feeds();
}
