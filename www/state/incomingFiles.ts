// Tells which of the files that the user gives are models, rules, side files and inputs.
import { isSurelyFeed } from '../lib';
import { compareModels } from './comparison';
import { prepareStandbyCore } from './cores';
import { canFeed, feedFiles } from './feeding';
import { openFile } from './opening';
import { abandonOpening, dismissFailure, isClassifyingFiles, screen, waitingRules } from './screen';

let latestFiles: readonly File[] = [];

/**
 * Opens one model, or compares two. Rules, side files and inputs go to the new model, or to the open one, or rules
 * wait for one.
 */
export async function receiveFiles(files: readonly File[]): Promise<void> {
  if (files.length === 0) return;
  latestFiles = files;
  const { kind } = screen.value;
  if (files.length === 1 && (kind === 'empty' || kind === 'failed') && !canFeed()) {
    // A lone file is nearly always a model, and with none open nothing is lost by trying, so it is opened at once.
    const otherwise = async (): Promise<boolean> => {
      const head = await headOf(files[0]);
      // A failed download may be JSON too, but has none of the keys that rules have.
      const isOtherJson = startsAsJson(head) && !/"(operators|outputs)"/.test(head);
      return isRules(files[0], head) && !isOtherJson && addRules(files);
    };
    openFile(files[0], { otherwise });
    return;
  }
  isClassifyingFiles.value = true;
  dismissFailure();
  try {
    const heads = await Promise.all(files.map(headOf));
    const areFeeds = await Promise.all(files.map(isSurelyFeed));
    const candidates = files.filter(
      (_, index) => !areFeeds[index] && (!startsAsJson(heads[index]) || isTensorFlowJs(heads[index])),
    );
    const models = await modelsAmong(candidates);
    const rules = files.filter((file, index) => !models.includes(file) && isRules(file, heads[index]));
    // Raw values are told by their name alone, so they count only if the model on screen has no other use for them.
    const takesRaw = models.length === 0 && !wantsSideFiles() && !heads.some(isTensorFlowJs);
    const isFeed = (file: File, index: number): boolean => areFeeds[index] || (takesRaw && isNamedRaw(file));
    const feeds = models.length > 0 || canFeed() ? files.filter(isFeed) : [];
    const rest = files.filter((file) => !rules.includes(file) && !feeds.includes(file));
    if (latestFiles !== files || !isClassifyingFiles.value) return;
    // A TensorFlow.js model is opened by its JSON file, so that the error names the format. Its weight shards
    // would not.
    const foreign = files.filter((_, index) => isTensorFlowJs(heads[index])).slice(0, 1);
    openOrCompare(models.length > 0 ? models : foreign, rest, feeds);
    addRules(rules);
  } finally {
    if (latestFiles === files) isClassifyingFiles.value = false;
  }
}

function openOrCompare(models: readonly File[], files: readonly File[], feeds: readonly File[]): void {
  const now = screen.value;
  if (models.length === 0) feedFiles(feeds);
  // If none of the files is a model, opening the first shows why not.
  const [first, second] = models.length > 0 ? models : files;
  if (!first) return;
  if (models.length > 1) {
    const others = files.filter((file) => file !== first && file !== second);
    compareModels({ name: first.name, blob: first, others }, { name: second.name, blob: second, others });
    abandonOpening();
    feedFiles(feeds);
  } else if (models.length === 0 && now.kind === 'open' && wantsSideFiles())
    now.session.assumptions.addSideFiles(files);
  else
    openFile(first, {
      others: files.filter((file) => file !== first),
      feeds: models.length > 0 ? feeds : [],
    });
}

function wantsSideFiles(): boolean {
  const now = screen.value;
  return (
    now.kind === 'open' && now.session.assumptions.shortfalls.value.some((shortfall) => shortfall.is_wanted)
  );
}

function addRules(rules: readonly File[]): boolean {
  const now = screen.value;
  if (rules.length === 0) return false;
  if (now.kind === 'open') now.session.assumptions.addRules(rules);
  else waitingRules.value = [...waitingRules.value, ...rules];
  return true;
}

async function modelsAmong(files: readonly File[]): Promise<readonly File[]> {
  const isSurelyModel =
    files.length === 1 && !wantsSideFiles() && !isNamedJson(files[0]) && !isNamedRaw(files[0]);
  if (files.length === 0 || isSurelyModel) return files;
  const core = prepareStandbyCore();
  try {
    const lists = await Promise.all(files.map((file) => core.modelsIn(file)));
    return files.filter((_, index) => lists[index].length > 0);
  } catch {
    // Opening the files meets the same error, and reports it.
    return files;
  }
}

/** A file that cannot be read has an empty head. Opening it then reports why. */
function headOf(file: File): Promise<string> {
  return file
    .slice(0, 4096)
    .text()
    .catch(() => '');
}

/** A file that is no model is taken for rules if it is JSON, or is named so. The core then names any mistake in it. */
function isRules(file: File, head: string): boolean {
  return (startsAsJson(head) || isNamedJson(file)) && !isTensorFlowJs(head);
}

function isNamedRaw({ name }: File): boolean {
  return /\.(bin|raw)$/i.test(name);
}

function isNamedJson({ name }: File): boolean {
  return /\.json$/i.test(name);
}

/** Whether this is text that starts as JSON does, and not as a C array. */
function startsAsJson(head: string): boolean {
  return /^\s*(\{\s*[^\s\d]|\[\s*[{\]])/.test(head) && !/[^\s -\uffff]/.test(head);
}

/** Looks for the same keys as `src/format/foreign.rs`. */
function isTensorFlowJs(head: string): boolean {
  return /^\s*\{/.test(head) && /"(modelTopology|weightsManifest|graph-model|layers-model)"/.test(head);
}
