import { computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import type { Step } from '../wasm/fuselens';

export type Verdict = Pick<Step, 'check' | 'check_note'>;

/** What running each step before and after has shown. A call is refused if a step fails. */
export class Checks {
  /** From step 1 on. */
  readonly #inTurn = signal<readonly Verdict[]>([]);
  readonly #early = signal<ReadonlyMap<number, Verdict>>(new Map());
  /** Every step up to this one has its verdict. */
  readonly reached = computed(() => this.#inTurn.value.length);

  of(step: number): Verdict | undefined {
    return this.#inTurn.value[step - 1] ?? this.#early.value.get(step);
  }

  /** Asks for one short slice, of `most` steps at most. */
  async advance(api: CoreApi, most: number): Promise<void> {
    const verdicts = await api.checkSteps(most);
    this.#inTurn.value = this.#inTurn.value.concat(verdicts);
  }

  async checkEarly(api: CoreApi, step: number): Promise<void> {
    const verdict = await api.checkStep(step);
    if (!verdict) throw new Error(`step ${step} was lost`);
    this.#early.value = new Map(this.#early.value).set(step, verdict);
  }
}
