import { signal } from '@preact/signals';
import {
  isRefusal,
  type ModelApi,
  type QueryArguments,
  type QueryName,
  type QueryResult,
  type View,
} from '../lib';

type Pending = (view: View) => Promise<void>;

/** A queue of queries about the model as it is drawn. The `Agenda` sends them to the worker, one at a time. */
export class Queries {
  readonly pending = signal<readonly Pending[]>([]);

  constructor(private readonly api: ModelApi) {}

  /**
   * Rejects if the core refuses. If `abortSignal` fires while the query waits, it is never sent and never settles.
   * `otherStep` asks about that step instead of the one that is drawn.
   */
  ask<Name extends QueryName>(
    name: Name,
    args: QueryArguments<Name>,
    abortSignal?: AbortSignal,
    otherStep?: number,
  ): Promise<QueryResult<Name>> {
    return new Promise((resolve, reject) => {
      const run: Pending = async ({ step, since }) => {
        if (abortSignal?.aborted) return;
        try {
          resolve((await this.api.ask({ step: otherStep ?? step, since }, name, args)) as QueryResult<Name>);
        } catch (error) {
          if (!isRefusal(error)) throw error;
          reject(error);
        }
      };
      this.pending.value = [...this.pending.peek(), run];
    });
  }

  answerNext(view: View): Promise<void> {
    const [next, ...rest] = this.pending.value;
    this.pending.value = rest;
    return next(view);
  }
}
