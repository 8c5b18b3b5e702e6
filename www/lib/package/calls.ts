import type { Core } from '../core';
import { isRefusal, refusal } from '../errors';

/** Makes one model's calls one after another, and sees to it that each settles. */
export class Calls {
  #last: Promise<unknown> = Promise.resolve();
  /** Racing each call against one lasting promise would keep every result in memory. */
  readonly #waiting = new Set<(error: unknown) => void>();
  #ended: { error: unknown } | undefined;

  /** `setBusy` hears whether any call is waiting. */
  constructor(
    private readonly core: Core,
    private readonly setBusy?: (isBusy: boolean) => void,
  ) {
    core.died.catch((error) => this.#crash(error));
  }

  add<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.#ended) return Promise.reject(this.#ended.error);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      this.setBusy?.(true);
      this.#last = this.#last
        .then(call)
        .then(resolve, (error) => (isHarmless(error) ? reject(reworded(error)) : this.#crash(error)))
        .then(() => {
          this.#waiting.delete(reject);
          if (!this.#ended) this.setBusy?.(this.#waiting.size > 0);
        });
    });
  }

  /** Stops the worker. All calls, waiting or yet to come, reject with the error. */
  end(error: unknown): void {
    if (this.#ended) return;
    this.#ended = { error };
    this.core.stop();
    for (const reject of this.#waiting) reject(error);
  }

  #crash(cause: unknown): void {
    const reason = cause instanceof Error ? cause.message : cause;
    this.end(new Error(`The model's worker failed, so the model is closed: ${reason}`, { cause }));
  }
}

/** Arguments that cannot be copied never reach the worker. */
function isHarmless(error: unknown): boolean {
  return isRefusal(error) || (error instanceof Error && error.name === 'DataCloneError');
}

/** The core names a Rust type when an argument has the wrong form, which tells a caller nothing. */
function reworded(error: Error): Error {
  const message = error.message.replace(/^Failed to deserialize .*?`: (Error: )?/, 'An argument is wrong: ');
  return message === error.message ? error : refusal(message);
}
