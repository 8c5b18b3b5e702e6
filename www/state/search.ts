import { batch, computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import type { Blocked, Format, Settings, Step } from '../wasm/fuselens';

/** The page always names its target. */
export interface Choices extends Settings {
  target: Format;
}

/** The steps that one choice of passes and target leads to, as they are found. */
export class StepSearch {
  readonly steps = signal<readonly Step[]>([]);
  /** Of the final graph, so null until there are no more steps. */
  readonly blocked = signal<readonly Blocked[] | null>(null);
  readonly isSettled = computed(() => this.blocked.value !== null);
  readonly countByPass = computed(() => {
    const counts = new Map<string, number>();
    for (const { pass } of this.steps.value) counts.set(pass, (counts.get(pass) ?? 0) + 1);
    return counts;
  });

  constructor(readonly settings: Choices) {}

  /** Asks for one short slice, so that the worker can answer other requests before the next. */
  async advance(api: CoreApi): Promise<void> {
    const { steps, blocked } = await api.findSteps(this.steps.value.length);
    batch(() => {
      this.steps.value = this.steps.value.concat(steps);
      this.blocked.value = blocked;
    });
  }
}
