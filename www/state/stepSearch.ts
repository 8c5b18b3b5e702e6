import { batch, computed, signal } from '@preact/signals';
import type { Blocked, Format, ModelApi, Settings, Step } from '../lib';
import { lastWhere } from '../ui/math';
import { AppendOnlyList } from './appendOnlyList';
import { Checks } from './checks';

/** The core's settings, with the optional fields that the page always fills in. */
export interface PassSettings extends Settings {
  target: Format;
  skipped: string[];
}

/** Consecutive steps of one pass in one subgraph, or all the steps of one edit, by their numbers. */
export interface StepGroup {
  pass: string;
  /** The position of the edit, if it is one. `pass` is then its kind. */
  edit?: number;
  first: number;
  last: number;
}

/** The steps of the edits, and then those that one choice of passes, target and device leads to, as they are found. */
export class StepSearch {
  readonly steps = new AppendOnlyList<Step>();
  /** The last group may still grow, until the search is settled. */
  readonly groups = new AppendOnlyList<StepGroup>();
  /** How many steps each pass has made. */
  readonly byPass = signal<ReadonlyMap<string, number>>(new Map());
  /** The blocked rewrites of the final graph. Null until all the steps have been found. */
  readonly blocked = signal<readonly Blocked[] | null>(null);
  readonly isSettled = computed(() => this.blocked.value !== null);
  /**
   * Whether the user stopped the search. Steps are then found and checked only as far as the view or a save
   * needs them.
   */
  readonly isStopped = signal(false);
  readonly checks = new Checks(this.isStopped);
  /** The numbers of the steps with each key. A pass may rewrite the same tensor again, so a key may have several. */
  readonly #numbersByKey = new Map<string, number[]>();

  constructor(
    readonly settings: PassSettings,
    readonly editSteps: readonly Step[] = [],
  ) {
    for (const step of editSteps) this.#add(step);
  }

  /** The step at which the edits end and the passes start. */
  get start(): number {
    return this.editSteps.length;
  }

  /** The index of a step's group. It is -1 for step 0, and for a step that has not been found. */
  groupIndexOf(step: number): number {
    if (step > this.steps.value.length) return -1;
    const groups = this.groups.value;
    return lastWhere(groups.length, (index) => groups[index].first <= step);
  }

  groupOf(step: number): StepGroup | undefined {
    return this.groups.value[this.groupIndexOf(step)];
  }

  /** What the steps from `first` to `last` make worse on the devices, or an edit's warnings, each sentence once. */
  harmsOf(first: number, last: number): string[] {
    return [...new Set(this.steps.value.slice(first - 1, last).flatMap((step) => step.harms))];
  }

  /**
   * The number that a step of another search has in this one. If this search lacks the step, the nearest
   * earlier step that both have takes its place, or else the last edit. Null until this search has come far enough
   * to tell.
   */
  counterpartOf(other: StepSearch, step: number): number | null {
    void this.steps.value;
    for (let number = step; number > 0; number--) {
      const { key } = other.steps.peek()[number - 1];
      const turn = other.#numbersByKey.get(key)?.indexOf(number) ?? 0;
      const own = this.#numbersByKey.get(key)?.[turn];
      if (own !== undefined) return own;
      if (number <= other.start) break;
      if (!this.isSettled.value) return null;
    }
    return this.start;
  }

  /** Finds steps for one time slice, which ends early once step `wanted` is found. */
  async advance(api: ModelApi, wanted = Infinity): Promise<void> {
    const { steps, blocked } = await api.findSteps(this.steps.value.length, wanted);
    batch(() => {
      const byPass = new Map(this.byPass.value);
      for (const step of steps) {
        this.#add(step);
        byPass.set(step.pass, (byPass.get(step.pass) ?? 0) + 1);
      }
      this.byPass.value = byPass;
      this.blocked.value = blocked;
    });
  }

  #add(step: Step): void {
    const before = this.steps.peek().at(-1);
    const open = this.groups.peek().at(-1);
    const number = this.steps.peek().length + 1;
    const isAlike = step.edit !== undefined || before?.subgraph === step.subgraph;
    if (open?.pass === step.pass && open.edit === step.edit && isAlike) open.last = number;
    else this.groups.append([{ pass: step.pass, edit: step.edit, first: number, last: number }]);
    const numbers = this.#numbersByKey.get(step.key) ?? [];
    this.#numbersByKey.set(step.key, numbers);
    numbers.push(number);
    this.steps.append([step]);
  }
}
