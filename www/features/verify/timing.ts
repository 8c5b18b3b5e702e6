const ROUNDS = 5;
const ROUND_MS = 60;
/** A browser's clock may tick only every millisecond, so quick runs are timed together. */
const MOST_RUNS = 50;
/** No round begins after this long. */
const PATIENCE_MS = 4000;

/**
 * The milliseconds of one run of each contender, in its best round. They take turns, since the browser is still
 * optimizing the wasm at first, and a busy spell of the machine should not fall on one alone.
 */
export async function timeInTurns(contenders: ((runs: number) => Promise<number>)[]): Promise<number[]> {
  const best = contenders.map(() => Infinity);
  const latest = [...best];
  const start = performance.now();
  for (let round = 0; round < ROUNDS && performance.now() - start < PATIENCE_MS; round++) {
    for (const [at, time] of contenders.entries()) {
      const runs = Math.max(1, Math.min(Math.floor(ROUND_MS / latest[at]), MOST_RUNS));
      latest[at] = (await time(runs)) / runs;
      // A single run may have fallen between two ticks.
      if (runs > 1 || latest[at] > 2) best[at] = Math.min(best[at], latest[at]);
    }
  }
  return best.map((ms, at) => (Number.isFinite(ms) ? ms : latest[at]));
}
