import { signal } from '@preact/signals';
import type { Finding, Measure, RunReport } from '../../lib';
import { perSession } from '../../state/perSession';
import type { Version } from '../../state/replica';
import type { Holder } from '../../views/values/source';

/** A run that has ended, or has stopped at an operator. */
export interface Result {
  version: Version;
  subgraph: number;
  /** Its worker, which still has the values. */
  holder: Holder;
  report: RunReport;
  milliseconds: number;
  operators: number;
  /** By tensor. */
  measures: ReadonlyMap<number, Measure>;
  findings: ReadonlyMap<number, Finding>;
}

export const resultOf = perSession(() => signal<Result | null>(null));
