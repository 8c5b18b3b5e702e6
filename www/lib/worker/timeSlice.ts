/**
 * Long work runs in time slices. Each lasts this long unless it is interrupted, and then the caller hears of
 * its progress.
 */
const SLICE_MS = 120;
/** How long an interruption may go unnoticed, unless a single turn takes longer. */
const YIELD_EVERY_MS = 3;

/** Runs one model's long work in time slices, between which its other calls get their turn. */
export class TimeSlicer {
  #channel: MessageChannel | undefined;
  #isInterrupted = false;

  /** Repeats `turn` for as long as it says that there is more to do, time remains, and nothing interrupts. */
  async run(turn: () => boolean): Promise<void> {
    this.#isInterrupted = false;
    const start = performance.now();
    let yieldedAt = start;
    while (turn() && performance.now() - start < SLICE_MS) {
      if (performance.now() - yieldedAt < YIELD_EVERY_MS) continue;
      await this.#yieldToMessages();
      if (this.#isInterrupted) return;
      yieldedAt = performance.now();
    }
  }

  interrupt(): void {
    this.#isInterrupted = true;
  }

  /** Lets waiting messages in. A timer would add 4 ms each time. */
  #yieldToMessages(): Promise<unknown> {
    this.#channel ??= new MessageChannel();
    const { port1, port2 } = this.#channel;
    return new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  }
}
