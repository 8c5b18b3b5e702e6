import { useEffect, useState } from 'preact/hooks';
import type { Statistics } from '../../lib';
import type { Holder, Source } from './source';

/** Beyond this many values, the user decides whether they are all read. */
export const MAX_UNASKED = 1 << 24;

interface Outcome {
  /** The share of the values read so far, from 0 to 1. */
  done?: number;
  statistics?: Statistics;
  refusal?: string;
}

export interface Measuring extends Outcome {
  isWanted: boolean;
  setWanted(isWanted: boolean): void;
}

/** Computes a tensor's statistics a piece at a time, and starts over when the source or the drawn model changes. */
export function useStatistics(holder: Holder, source: Source, count: number): Measuring {
  const key = JSON.stringify([source, holder.revision]);
  const [choice, setChoice] = useState<{ key: string; isWanted: boolean }>();
  const [outcome, setOutcome] = useState<Outcome & { key: string }>();
  const isWanted = choice?.key === key ? choice.isWanted : count <= MAX_UNASKED;

  useEffect(() => {
    if (!isWanted) return;
    const asking = new AbortController();
    const report = (latest: Outcome): void => {
      if (!asking.signal.aborted) setOutcome({ key, ...latest });
    };
    scan(holder, source, asking.signal, report).catch((error: Error) => report({ refusal: error.message }));
    return () => asking.abort();
  }, [holder.queries, key, isWanted]);

  return {
    ...(outcome?.key === key ? outcome : {}),
    isWanted,
    setWanted: (isWanted) => setChoice({ key, isWanted }),
  };
}

async function scan(
  { queries }: Holder,
  source: Source,
  abortSignal: AbortSignal,
  report: (latest: Outcome) => void,
) {
  await queries.ask('beginScan', [source], abortSignal);
  for (let isOver = false; !isOver; ) {
    const progress = await queries.ask('advanceScan', [], abortSignal);
    report(progress);
    isOver = progress.statistics !== undefined;
  }
}
