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

/** What the user has asked about the model as it is drawn. The `Agenda` gives each its turn. */
export class Queries {
  readonly pending = signal<readonly Pending[]>([]);

  constructor(private readonly api: ModelApi) {}

  /** Rejects if the core refuses. If `abortSignal` fires before its turn, it is never asked and never settles. */
  ask<Name extends QueryName>(
    name: Name,
    args: QueryArguments<Name>,
    abortSignal?: AbortSignal,
  ): Promise<QueryResult<Name>> {
    return new Promise((resolve, reject) => {
      const run: Pending = async ({ step, since }) => {
        if (abortSignal?.aborted) return;
        try {
          resolve((await this.api.ask(step, since, name, args)) as QueryResult<Name>);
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
