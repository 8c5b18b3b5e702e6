// Opens a model in a worker of its own. Whatever is on screen is left alone until the new model can be drawn.

import { batch, effect } from '@preact/signals';
import { type Core, type Format, isRefusal, type LinkedFiles } from '../lib';
import type { Notice } from '../ui/Callout';
import { setTrueAfter } from '../ui/delay';
import { modelStem, sourceEnding } from '../ui/fileNames';
import { sideFileNotice } from './assumptions';
import { prepareStandbyCore, takeCore } from './cores';
import { DownloadError, type DownloadProgress, download, fileNameIn } from './download';
import { editCommand } from './editCommand';
import { feedFiles } from './feeding';
import { explainedPass, runView, sidebarList } from './panels';
import {
  abandonOpening,
  type Bundle,
  failure,
  isOpeningSlow,
  type OpenModel,
  opening,
  openModel,
  phase,
  type Source,
  shownModel,
  showOpenModel,
  waitingRules,
} from './screen';
import { Session } from './session';

interface Options {
  target?: Format;
  device?: string;
  /** The model that a link names in a container. If there is no such model, the first one opens. */
  linkedModel?: string;
  /** Files that came with the model, and may be its side files. */
  others?: readonly File[];
  /** Pictures and arrays that came with the model, for its inputs. */
  feeds?: readonly File[];
  /** Called if the core refuses the file. Resolves to true if it found another use for the file. */
  otherwise?: () => Promise<boolean>;
}

/** Opening shows its progress only after this time. Most models open sooner. */
const SLOW_OPENING_MS = 400;
/** A worker for the next file starts this long after a model is drawn. */
const STANDBY_DELAY_MS = 2000;

const newId = (): string => `${performance.timeOrigin} ${Math.random()}`;

export function openFile(file: File, options: Options): void {
  void open({ name: file.name, url: null, bundle: null }, async () => file, options);
}

export function chooseModel(from: Bundle, url: string | null, chosen: string): void {
  // The model is open already if the user turns back to it before another has opened.
  const current = openModel.peek()?.bundle;
  if (current?.file === from.file && current.chosen === chosen) showOpenModel();
  else void open({ name: from.name, url, bundle: { ...from, chosen } }, async () => from.file, from);
}

export function openUrl(url: string, options: Options): void {
  const getFile = (signal: AbortSignal): Promise<Blob> => {
    const onProgress = (received: DownloadProgress): void => {
      if (!signal.aborted) phase.value = { kind: 'downloading', ...received };
    };
    onProgress({ bytes: 0 });
    return download(url, { signal, onProgress });
  };
  void open({ name: fileNameIn(url), url, bundle: null }, getFile, options);
}

/** A browser hands a dropped folder over as a file that cannot be read. */
export function refuseFolder(name: string): void {
  const cause = 'This is a folder, not a model file.';
  batch(() => {
    abandonOpening();
    failure.value = {
      id: newId(),
      name,
      url: null,
      bundle: null,
      close() {},
      title: `Cannot open ${name}`,
      cause,
    };
  });
}

/** Returns to what was on screen before. */
export function cancelOpening(): void {
  batch(() => {
    // With no other model to keep, a model counts as open while its graph is still being laid out.
    if (!opening.peek()) {
      openModel.peek()?.close();
      openModel.value = null;
    }
    abandonOpening();
  });
  prepareStandbyCore();
}

async function open(
  request: Pick<Source, 'name' | 'url' | 'bundle'>,
  getFile: (signal: AbortSignal) => Promise<Blob>,
  options: Options,
): Promise<void> {
  const lifetime = new AbortController();
  const source: Source = { ...request, id: newId(), close: () => lifetime.abort() };
  const { name } = source;
  const core = takeCore();
  const onClose = (action: () => void): void => lifetime.signal.addEventListener('abort', action);
  onClose(() => core.stop());
  const fail = (error: unknown): void => {
    if (lifetime.signal.aborted) return;
    lifetime.abort();
    reportFailure(source, error);
    if (isRefusal(error)) prepareStandbyCore();
  };
  core.died.catch(fail);
  batch(() => {
    isOpeningSlow.value &&= opening.peek() !== null;
    abandonOpening();
    opening.value = source;
  });
  onClose(setTrueAfter(isOpeningSlow, SLOW_OPENING_MS));
  const enter = (kind: 'starting' | 'reading' | 'arranging'): void => {
    lifetime.signal.throwIfAborted();
    phase.value = { kind };
  };
  try {
    const arrival = getFile(lifetime.signal).finally(() => enter('starting'));
    const [file] = await Promise.all([arrival, core.started]);
    enter('reading');
    const offer = (models: readonly string[], chosen: string): void => {
      source.bundle = models.length > 1 ? { name, file, others: options.others ?? [], models, chosen } : null;
    };
    const chosen = source.bundle?.chosen;
    const { linkFault, ...opened } = await read(core, file, chosen, options).catch(async (error) => {
      if (!isRefusal(error) || chosen !== undefined) throw error;
      const [models, isTaken] = await Promise.all([core.modelsIn(file), options.otherwise?.()]);
      if (isTaken && !lifetime.signal.aborted) cancelOpening();
      offer(models, models.find((model) => model === options.linkedModel) ?? models[0]);
      throw error;
    });
    enter('arranging');
    const { origin, linked } = opened;
    offer(origin.models, origin.name);
    const ownName = source.bundle ? origin.name.slice(origin.name.lastIndexOf('/') + 1) : name;
    const names = {
      name: ownName,
      fileName: name,
      stem: modelStem(name, origin),
      sourceEnding: sourceEnding(name, origin),
    };
    // A session asks for its first scene at once, so the worker lays that out while the page builds its panels.
    const session = new Session(core, { ...names, ...opened }, fail);
    onClose(() => session.close());
    onClose(effect(() => prepareStandbyCoreAfter(session)));
    session.assumptions.shortfalls.value = linked.shortfalls;
    session.notice.value = withRemarks(session.notice.value, linked, origin.caveat);
    // Layout can still fail or be cancelled, so the old model stays open until the new one has a scene.
    if (openModel.peek())
      await new Promise((resolve) =>
        onClose(session.display.frame.subscribe((frame) => frame && resolve(frame))),
      );
    lifetime.signal.throwIfAborted();
    if (!mayCloseFor(ownName)) {
      showOpenModel();
      prepareStandbyCore();
      return;
    }
    replaceOpenModel({ ...source, session, linkFault });
    feedFiles(options.feeds ?? []);
  } catch (error) {
    fail(error);
  }
}

async function read(core: Core, file: Blob, chosen: string | undefined, options: Options) {
  const { target, device, linkedModel, others: sideFiles } = options;
  try {
    return {
      ...(await core.open(file, { target, device, name: chosen ?? linkedModel, sideFiles })),
      linkFault: undefined,
    };
  } catch (error) {
    if (!isRefusal(error) || linkedModel === undefined) throw error;
    if ((await core.modelsIn(file)).includes(linkedModel)) throw error;
    return { ...(await core.open(file, { target, device, sideFiles })), linkFault: error.message };
  }
}

/** Asks only now that the new model has opened, since nothing is lost to a file that does not. */
function mayCloseFor(name: string): boolean {
  const session = openModel.peek()?.session;
  if (!session?.edits.areUnsaved.peek()) return true;
  return confirm(`Your edits of ${session.name} are not saved. Discard them, and open ${name}?`);
}

function replaceOpenModel(model: OpenModel): void {
  batch(() => {
    openModel.peek()?.close();
    openModel.value = model;
    opening.value = null;
    showOpenModel();
    sidebarList.value = null;
    explainedPass.value = null;
    runView.value = null;
    giveWaitingRules();
  });
}

/** Shows why a source failed. It was either being opened, or it is the open model and its worker has died. */
function reportFailure(source: Source, error: unknown): void {
  const open = openModel.peek();
  const losesEdits = open?.id === source.id && open.session.edits.areUnsaved.peek();
  const rescue = losesEdits ? `. This command makes your edits again: ${editCommand(open)}` : '';
  const cause = (error instanceof Error ? error.message : String(error)) + rescue;
  const isExpected = isRefusal(error) || error instanceof DownloadError;
  const title = isExpected
    ? `Cannot open ${source.name}`
    : `Fuselens stopped while working on ${source.name}`;
  batch(() => {
    if (opening.peek()?.id === source.id) opening.value = null;
    if (openModel.peek()?.id === source.id) openModel.value = null;
    failure.value = { ...source, title, cause };
    giveWaitingRules();
  });
}

function giveWaitingRules(): void {
  const [model, rules] = [shownModel.peek(), waitingRules.peek()];
  if (!model || rules.length === 0) return;
  model.session.assumptions.addRules(rules);
  waitingRules.value = [];
}

/** Merges the model's notice with any remarks about its side files and its container. */
function withRemarks(notice: Notice | null, linked: LinkedFiles, caveat?: string | null): Notice | null {
  const remarks = [notice, sideFileNotice({ ...linked, taken: [] })];
  if (caveat) remarks.push({ tone: 'warning', title: 'The file may hold more models', lines: [caveat] });
  const [first, ...rest] = remarks.filter((remark) => remark !== null);
  return first ? { ...first, lines: [first, ...rest].flatMap((remark) => remark.lines) } : null;
}

function prepareStandbyCoreAfter({ display }: Session): (() => void) | undefined {
  if (!display.painted.value) return;
  const timer = setTimeout(prepareStandbyCore, STANDBY_DELAY_MS);
  return () => clearTimeout(timer);
}
