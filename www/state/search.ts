import { batch, computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import { lastWhere } from '../ui/sections';
import type { Format, NearMiss, Settings, Step } from '../wasm/fuselens';
import { Checks } from './checks';
import { Growing } from './growing';

/** The page always names its target. */
export interface Choices extends Settings {
  target: Format;
  skipped: string[];
}

/** Consecutive steps of one pass in one subgraph, by their numbers. */
export interface Group {
  pass: string;
  first: number;
  last: number;
}

/** The steps that one choice of passes and target leads to, as they are found. */
export class StepSearch {
  readonly steps = new Growing<Step>();
  /** The last may still grow, until the steps have settled. */
  readonly groups = new Growing<Group>();
  /** Each pass that has made a step: the first of them, and how many. */
  readonly byPass = signal<ReadonlyMap<string, { first: number; count: number }>>(new Map());
  /** Of the final graph, so null until there are no more steps. */
  readonly misses = signal<readonly NearMiss[] | null>(null);
  readonly isSettled = computed(() => this.misses.value !== null);
  /** By the user. Steps are then found and checked only as far as the view or a save needs them. */
  readonly isStopped = signal(false);
  readonly checks = new Checks(this.isStopped);

  constructor(readonly settings: Choices) {}

  /** -1 for a step that has not been found, or for step 0. */
  groupIndexOf(step: number): number {
    if (step > this.steps.value.length) return -1;
    const groups = this.groups.value;
    return lastWhere(groups.length, (index) => groups[index].first <= step);
  }

  groupOf(step: number): Group | undefined {
    return this.groups.value[this.groupIndexOf(step)];
  }

  /** Asks for one slice, which ends early once it has reached step `wanted`. */
  async advance(api: CoreApi, wanted = Infinity): Promise<void> {
    const { steps, misses } = await api.findSteps(this.steps.value.length, wanted);
    batch(() => {
      const byPass = new Map(this.byPass.value);
      for (const step of steps) {
        const number = this.#add(step);
        const { first, count } = byPass.get(step.pass) ?? { first: number, count: 0 };
        byPass.set(step.pass, { first, count: count + 1 });
      }
      this.byPass.value = byPass;
      this.misses.value = misses;
    });
  }

  /** Gives the step's number. */
  #add(step: Step): number {
    const before = this.steps.peek().at(-1);
    const open = this.groups.peek().at(-1);
    const number = this.steps.peek().length + 1;
    if (open?.pass === step.pass && before?.subgraph === step.subgraph) open.last = number;
    else this.groups.append([{ pass: step.pass, first: number, last: number }]);
    this.steps.append([step]);
    return number;
  }
}
