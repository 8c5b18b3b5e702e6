import { computed, type ReadonlySignal, signal } from '@preact/signals';
import type { Check, ModelApi, Step } from '../lib';
import { AppendOnlyList } from './appendOnlyList';

export type Verdict = Pick<Step, 'check' | 'check_note'>;
export type Tally = Record<Check, number>;

/** The verdict of each step's check. If a step fails its check, the call to the core throws a refusal. */
export class Checks {
  /** The verdicts of the steps that were checked in order, from step 1 on. */
  readonly #inOrder = new AppendOnlyList<Verdict>();
  /** Running totals: entry `n` counts the verdicts of steps 1 to `n`. */
  readonly #tallies: Tally[] = [{ exact: 0, close: 0, unchecked: 0 }];
  readonly #early = signal<ReadonlyMap<number, Verdict>>(new Map());
  /** Every step up to this one has its verdict. */
  readonly reached = computed(() => this.#inOrder.value.length);

  constructor(readonly isStopped: ReadonlySignal<boolean>) {}

  of(step: number): Verdict | undefined {
    return this.#inOrder.value[step - 1] ?? this.#early.value.get(step);
  }

  /** Counts the verdicts from `first` to `last`. Returns undefined until the checks have reached `last`. */
  tally(first: number, last: number): Tally | undefined {
    if (this.reached.value < last) return undefined;
    const between = (check: Check): number => this.#tallies[last][check] - this.#tallies[first - 1][check];
    return { exact: between('exact'), close: between('close'), unchecked: between('unchecked') };
  }

  /** Checks steps for one time slice, and no further than step `until`. */
  async advance(api: ModelApi, until: number): Promise<void> {
    const verdicts = await api.checkSteps(until - this.reached.value);
    for (const { check } of verdicts) {
      const before = this.#tallies[this.#tallies.length - 1];
      this.#tallies.push({ ...before, [check]: before[check] + 1 });
    }
    this.#inOrder.append(verdicts);
  }

  async checkEarly(api: ModelApi, step: number): Promise<void> {
    const verdict = await api.checkStep(step);
    if (!verdict) throw new Error(`step ${step} was lost`);
    this.#early.value = new Map(this.#early.value).set(step, verdict);
  }
}
