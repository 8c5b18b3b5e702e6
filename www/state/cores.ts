// Starts the page's workers. One waits on standby for the next file, and warms up on a tiny model, since browsers
// compile each function, of wasm and of JavaScript, when it is first called.
import { effect, untracked } from '@preact/signals';
import { Core, firstWasmUrl, type OpenedModel, restWasmUrl } from '../lib';
import { download, downloadWasm } from './download';
import { Session } from './session';

type OnScene = (session: Session) => void;

const compiled = new Map<string, WebAssembly.Module>();
let standby: { core: Core; warmUp: AbortController } | undefined;
let tinyModel: Blob | undefined;

export function startCore(): Core {
  return withRestIfCompiled(new Core({ first: compile(firstWasmUrl), rest: () => compile(restWasmUrl) }));
}

function withRestIfCompiled(core: Core): Core {
  if (compiled.has(restWasmUrl)) void core.complete();
  return core;
}

async function compile(url: string): Promise<WebAssembly.Module> {
  const module = compiled.get(url) ?? (await downloadWasm(url));
  compiled.set(url, module);
  return module;
}

/** Starts the standby worker, unless there is one. `onScene` gets the tiny model's session once that can be drawn. */
export function prepareStandbyCore(onScene?: OnScene): Core {
  if (standby) return standby.core;
  const own = { core: startCore(), warmUp: new AbortController() };
  standby = own;
  // A standby worker that fails is dropped. The next file starts its own, which reports the cause if it fails too.
  const discard = (): void => {
    if (standby !== own) return;
    own.core.stop();
    standby = undefined;
  };
  Promise.all([own.core.died, own.core.started, warmUp(own.core, own.warmUp.signal, onScene)]).catch(discard);
  return own.core;
}

/** The standby worker, however far its warm-up has come, or else a new worker. */
export function takeCore(): Core {
  const taken = standby;
  standby = undefined;
  taken?.warmUp.abort();
  return taken ? withRestIfCompiled(taken.core) : startCore();
}

async function warmUp(core: Core, signal: AbortSignal, onScene?: OnScene): Promise<void> {
  tinyModel ??= await download('samples/warm-up.tflite');
  await core.started;
  signal.throwIfAborted();
  const opened = await core.open(tinyModel);
  try {
    signal.throwIfAborted();
    await layOut(core, opened, signal, onScene);
  } finally {
    await opened.api.close();
  }
}

function layOut(core: Core, opened: OpenedModel, signal: AbortSignal, onScene?: OnScene): Promise<void> {
  return new Promise((resolve, reject) => {
    const session = new Session(
      core,
      { name: 'warm-up.tflite', fileName: 'warm-up.tflite', stem: 'warm-up', sourceEnding: 'cc', ...opened },
      reject,
    );
    const stopWaiting = effect(() => {
      if (!session.display.frame.value) return;
      end();
      untracked(() => onScene?.(session));
    });
    function end(): void {
      signal.removeEventListener('abort', end);
      stopWaiting();
      session.close();
      resolve();
    }
    signal.addEventListener('abort', end);
  });
}
