import { batch, computed, signal } from '@preact/signals';
import type { Format, ModelApi, NearMiss, Settings, Step } from '../lib';
import { lastWhere } from '../ui/math';
import { AppendOnlyList } from './appendOnlyList';
import { Checks } from './checks';

/** The page always names its target. */
export interface PassSettings extends Settings {
  target: Format;
  skipped: string[];
}

/** Consecutive steps of one pass in one subgraph, by their numbers. */
export interface StepGroup {
  pass: string;
  first: number;
  last: number;
}

/** The steps that one choice of passes and target leads to, as they are found. */
export class StepSearch {
  readonly steps = new AppendOnlyList<Step>();
  /** The last may still grow, until the steps have settled. */
  readonly groups = new AppendOnlyList<StepGroup>();
  /** How many steps each pass has made. */
  readonly byPass = signal<ReadonlyMap<string, number>>(new Map());
  /** Of the final graph, so null until there are no more steps. */
  readonly misses = signal<readonly NearMiss[] | null>(null);
  readonly isSettled = computed(() => this.misses.value !== null);
  /** By the user. Steps are then found and checked only as far as the view or a save needs them. */
  readonly isStopped = signal(false);
  readonly checks = new Checks(this.isStopped);
  /** A pass may rewrite the same tensor again, so a key may have several. */
  readonly #numbersByKey = new Map<string, number[]>();

  constructor(readonly settings: PassSettings) {}

  /** -1 for a step that has not been found, or for step 0. */
  groupIndexOf(step: number): number {
    if (step > this.steps.value.length) return -1;
    const groups = this.groups.value;
    return lastWhere(groups.length, (index) => groups[index].first <= step);
  }

  groupOf(step: number): StepGroup | undefined {
    return this.groups.value[this.groupIndexOf(step)];
  }

  /**
   * The number here of a step of another search. If this one lacks it, the nearest earlier step that both have takes
   * its place, or else step 0. Null until this search has come far enough to tell.
   */
  counterpartOf(other: StepSearch, step: number): number | null {
    void this.steps.value;
    for (let number = step; number > 0; number--) {
      const { key } = other.steps.peek()[number - 1];
      const turn = other.#numbersByKey.get(key)?.indexOf(number) ?? 0;
      const own = this.#numbersByKey.get(key)?.[turn];
      if (own !== undefined) return own;
      if (!this.isSettled.value) return null;
    }
    return 0;
  }

  /** Asks for one slice, which ends early once it has reached step `wanted`. */
  async advance(api: ModelApi, wanted = Infinity): Promise<void> {
    const { steps, misses } = await api.findSteps(this.steps.value.length, wanted);
    batch(() => {
      const byPass = new Map(this.byPass.value);
      for (const step of steps) {
        this.#add(step);
        byPass.set(step.pass, (byPass.get(step.pass) ?? 0) + 1);
      }
      this.byPass.value = byPass;
      this.misses.value = misses;
    });
  }

  #add(step: Step): void {
    const before = this.steps.peek().at(-1);
    const open = this.groups.peek().at(-1);
    const number = this.steps.peek().length + 1;
    if (open?.pass === step.pass && before?.subgraph === step.subgraph) open.last = number;
    else this.groups.append([{ pass: step.pass, first: number, last: number }]);
    const numbers = this.#numbersByKey.get(step.key) ?? [];
    this.#numbersByKey.set(step.key, numbers);
    numbers.push(number);
    this.steps.append([step]);
  }
}
