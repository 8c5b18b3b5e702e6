import { batch, computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import type { Format, NearMiss, Settings, Step } from '../wasm/fuselens';
import { Checks } from './checks';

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
  readonly steps = signal<readonly Step[]>([]);
  /** Of the final graph, so null until there are no more steps. */
  readonly misses = signal<readonly NearMiss[] | null>(null);
  readonly checks = new Checks();
  readonly isSettled = computed(() => this.misses.value !== null);
  readonly countByPass = computed(() => {
    const counts = new Map<string, number>();
    for (const { pass } of this.steps.value) counts.set(pass, (counts.get(pass) ?? 0) + 1);
    return counts;
  });
  /** The last may still grow, until the steps have settled. */
  readonly groups = computed((): readonly Group[] => {
    const groups: Group[] = [];
    this.steps.value.forEach(({ pass, subgraph }, index, steps) => {
      const open = groups.at(-1);
      if (open?.pass === pass && steps[index - 1].subgraph === subgraph) open.last++;
      else groups.push({ pass, first: index + 1, last: index + 1 });
    });
    return groups;
  });

  constructor(readonly settings: Choices) {}

  groupOf(step: number): Group | undefined {
    return this.groups.value.find(({ first, last }) => first <= step && step <= last);
  }

  /** Asks for one short slice, so that the worker can answer other requests before the next. */
  async advance(api: CoreApi): Promise<void> {
    const { steps, misses } = await api.findSteps(this.steps.value.length);
    batch(() => {
      this.steps.value = this.steps.value.concat(steps);
      this.misses.value = misses;
    });
  }
}
