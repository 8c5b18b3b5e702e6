// Opens a model in a worker of its own. Whatever is on screen is left alone until the new model can be drawn.
import { batch, effect } from '@preact/signals';
import { type CoreApi, isRefusal } from '../core/client';
import { DownloadError, download, fileNameIn, type Received } from '../core/download';
import type { Linked } from '../core/sideFiles';
import { raiseAfter } from '../ui/delay';
import { modelStem, sourceEnding } from '../ui/fileNames';
import type { Format } from '../wasm/fuselens';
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
} from './app';
import { sideFileNotice } from './assumptions';
import { explainedPass, sidebarList } from './panels';
import { type Notice, Session } from './session';
import { prepareSpare, takeCore } from './spare';

interface Options {
  target?: Format;
  /** The container's model that a link names. The first stands in for it if the file has no such model. */
  linkedModel?: string;
  /** Files that came with it, which may be its side files. */
  others?: readonly File[];
  /** Says whether it found another use for a file that the core refused. */
  otherwise?: () => Promise<boolean>;
}

/** Most models open sooner, and show no sign of the wait. */
const SLOW_OPENING_MS = 400;
/** A worker for the next file starts this long after a model is drawn. */
const SPARE_DELAY_MS = 2000;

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
    const onProgress = (received: Received): void => {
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
  prepareSpare();
}

async function open(
  request: Pick<Source, 'name' | 'url' | 'bundle'>,
  getFile: (signal: AbortSignal) => Promise<Blob>,
  options: Options,
): Promise<void> {
  const life = new AbortController();
  const source: Source = { ...request, id: newId(), close: () => life.abort() };
  const { name } = source;
  const core = takeCore();
  const onClose = (action: () => void): void => life.signal.addEventListener('abort', action);
  onClose(() => core.stop());
  const fail = (error: unknown): void => {
    if (life.signal.aborted) return;
    life.abort();
    reportFailure(source, error);
    if (isRefusal(error)) prepareSpare();
  };
  core.died.catch(fail);
  batch(() => {
    isOpeningSlow.value &&= opening.peek() !== null;
    abandonOpening();
    opening.value = source;
  });
  onClose(raiseAfter(isOpeningSlow, SLOW_OPENING_MS));
  const enter = (kind: 'starting' | 'reading' | 'arranging'): void => {
    life.signal.throwIfAborted();
    phase.value = { kind };
  };
  try {
    const arrival = getFile(life.signal).finally(() => enter('starting'));
    const [file] = await Promise.all([arrival, core.started]);
    enter('reading');
    const offer = (models: readonly string[], chosen: string): void => {
      source.bundle = models.length > 1 ? { name, file, others: options.others ?? [], models, chosen } : null;
    };
    const chosen = source.bundle?.chosen;
    const { origin, linked, linkFault, ...opened } = await read(core.api, file, chosen, options).catch(
      async (error) => {
        if (!isRefusal(error) || chosen !== undefined) throw error;
        const [models, isTaken] = await Promise.all([core.api.modelsIn(file), options.otherwise?.()]);
        if (isTaken && !life.signal.aborted) cancelOpening();
        offer(models, models.find((model) => model === options.linkedModel) ?? models[0]);
        throw error;
      },
    );
    enter('arranging');
    offer(origin.models, origin.name);
    const ownName = source.bundle ? origin.name.slice(origin.name.lastIndexOf('/') + 1) : name;
    const names = { name: ownName, stem: modelStem(name, origin), sourceEnding: sourceEnding(name, origin) };
    // It asks for the first scene at once, so the worker lays that out while the page builds its panels.
    const session = new Session(core.api, { ...names, ...opened }, fail);
    onClose(() => session.close());
    onClose(effect(() => prepareSpareAfter(session)));
    session.assumptions.shortfalls.value = linked.shortfalls;
    session.notice.value = withRemarks(session.notice.value, linked, origin.caveat);
    // Laying out can still fail or be cancelled, so a model that is open stays until that is done.
    if (openModel.peek())
      await new Promise((resolve) =>
        onClose(session.stage.frame.subscribe((frame) => frame && resolve(frame))),
      );
    life.signal.throwIfAborted();
    replaceOpenModel({ ...source, session, linkFault });
  } catch (error) {
    fail(error);
  }
}

async function read(api: CoreApi, file: Blob, chosen: string | undefined, options: Options) {
  const { target, linkedModel, others } = options;
  try {
    return { ...(await api.open(file, target, chosen ?? linkedModel, others)), linkFault: undefined };
  } catch (error) {
    if (!isRefusal(error) || linkedModel === undefined) throw error;
    if ((await api.modelsIn(file)).includes(linkedModel)) throw error;
    return { ...(await api.open(file, target, undefined, others)), linkFault: error.message };
  }
}

function replaceOpenModel(model: OpenModel): void {
  batch(() => {
    openModel.peek()?.close();
    openModel.value = model;
    opening.value = null;
    showOpenModel();
    sidebarList.value = 'steps';
    explainedPass.value = null;
    giveWaitingRules();
  });
}

/** The source is either being opened, or is the open model, whose worker has died. */
function reportFailure(source: Source, error: unknown): void {
  const cause = error instanceof Error ? error.message : String(error);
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
