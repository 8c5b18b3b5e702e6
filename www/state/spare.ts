// A worker that waits for the next file. Browsers compile each function, of wasm and of JavaScript, when it is
// first called, so it opens a tiny model meanwhile.
import { effect, untracked } from '@preact/signals';
import { Core } from '../core/client';
import { download } from '../core/download';
import { Session } from './session';

let spare: { core: Core; warmUp: AbortController } | undefined;
let tinyModel: Blob | undefined;

/** `onScene` gets the tiny model's session once it has something to draw. */
export function prepareSpare(onScene?: (session: Session) => void): Core {
  if (spare) return spare.core;
  const own = { core: new Core(), warmUp: new AbortController() };
  spare = own;
  // The next file then starts its own worker, which reports the cause if it lasts.
  const discard = (): void => {
    if (spare !== own) return;
    own.core.stop();
    spare = undefined;
  };
  Promise.all([own.core.died, own.core.started, warmUp(own.core, own.warmUp.signal, onScene)]).catch(discard);
  return own.core;
}

/** The spare, however far it has come, or else a new worker. */
export function takeCore(): Core {
  const taken = spare;
  spare = undefined;
  taken?.warmUp.abort();
  return taken?.core ?? new Core();
}

async function warmUp(core: Core, signal: AbortSignal, onScene?: (session: Session) => void): Promise<void> {
  tinyModel ??= await download('samples/warm-up.tflite');
  await core.started;
  signal.throwIfAborted();
  const opened = await core.api.open(tinyModel);
  signal.throwIfAborted();
  await new Promise<void>((resolve, reject) => {
    const session = new Session(
      core.api,
      { name: 'warm-up.tflite', stem: 'warm-up', sourceEnding: 'cc', ...opened },
      reject,
    );
    const stopWaiting = effect(() => {
      if (!session.stage.frame.value) return;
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
