import { signal } from '@preact/signals';
import { type CoreApi, isRefusal } from '../core/client';
import type { Answer, Arguments, Question, View } from '../core/worker';

type Pending = (view: View) => Promise<void>;

/** What the user has asked about the model as it is drawn. The `Agenda` gives each its turn. */
export class Questions {
  readonly pending = signal<readonly Pending[]>([]);

  constructor(private readonly api: CoreApi) {}

  /** Rejects if the core refuses. If `abandon` fires before its turn, it is never asked and never settles. */
  ask<Name extends Question>(
    name: Name,
    args: Arguments<Name>,
    abandon?: AbortSignal,
  ): Promise<Answer<Name>> {
    return new Promise((resolve, reject) => {
      const run: Pending = async ({ step, since }) => {
        if (abandon?.aborted) return;
        try {
          resolve((await this.api.ask(step, since, name, args)) as Answer<Name>);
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
