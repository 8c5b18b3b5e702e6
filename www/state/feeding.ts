// Gives dropped pictures and arrays to the model, or the two models, on screen.
import { isNamedAsFeed } from '../lib';
import { compared, comparedFeeds } from './comparison';
import { feedsOf, portsOf } from './feeds';
import { filesIn } from './folders';
import { openDrawer } from './panels';
import { dismissFailure, shownModel } from './screen';

export function canFeed(): boolean {
  return compared.value !== null || shownModel.value !== null;
}

export function feedFiles(files: readonly File[]): void {
  if (files.length === 0) return;
  const session = shownModel.value?.session;
  dismissFailure();
  if (compared.value) comparedFeeds.value.receive(files, []);
  else if (session) {
    feedsOf(session).receive(files, portsOf(session));
    openDrawer('run');
  }
}

/** Says whether the folder held any samples. */
export async function feedFolder(folder: FileSystemDirectoryEntry): Promise<boolean> {
  const samples = canFeed() ? (await filesIn(folder)).filter(isNamedAsFeed) : [];
  feedFiles(samples);
  return samples.length > 0;
}
