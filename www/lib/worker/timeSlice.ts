/**
 * Long work runs in time slices. Each lasts this long unless it is interrupted, and then the caller hears of
 * its progress.
 */
const SLICE_MS = 120;
/** How long an interruption may go unnoticed, unless a single turn takes longer. */
const YIELD_EVERY_MS = 3;

const channel = new MessageChannel();
let isInterrupted = false;

/** Lets waiting messages in. A timer would add 4 ms each time. */
function yieldToMessages(): Promise<unknown> {
  return new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  });
}

/** Repeats `turn` for as long as it says that there is more to do, time remains, and nothing interrupts. */
export async function runSlice(turn: () => boolean): Promise<void> {
  isInterrupted = false;
  const start = performance.now();
  let yieldedAt = start;
  while (turn() && performance.now() - start < SLICE_MS) {
    if (performance.now() - yieldedAt < YIELD_EVERY_MS) continue;
    await yieldToMessages();
    if (isInterrupted) return;
    yieldedAt = performance.now();
  }
}

export function interruptSlice(): void {
  isInterrupted = true;
}
