import { computed, type ReadonlySignal, signal, untracked } from '@preact/signals';
import type { Selection } from '../canvas/selection';
import type { View } from '../lib';
import type { StepSearch } from './stepSearch';

/** Where the user asked to go. It may lie beyond the steps found so far. */
interface Goal {
  from: 'start' | 'end';
  distance: number;
  /** Goes on to the end of that step's group, and compares with the graph before the group. */
  isWholePass?: boolean;
  /** The earlier search whose steps `distance` counts. The view goes to the same rewrite in the current one. */
  countedIn?: StepSearch;
  /** The subgraph to show, if not the one that the step changes. */
  subgraph?: number;
  /** Whether to show two panes, if not as usual for that step. */
  compare?: boolean;
  /** What to select and bring into view. */
  reveal?: Selection;
}

export interface Destination extends View {
  reveal?: Selection;
}

const START: Goal = { from: 'start', distance: 0 };

/** Turns what the user asked for into a view, as soon as the search has come far enough. */
export class Timeline {
  readonly #goal = signal(START);
  readonly #comparesSteps = signal(true);

  constructor(private readonly search: ReadonlySignal<StepSearch>) {}

  /** The step that the user asked for. Null while the search has yet to reach it. */
  readonly step = computed(() => {
    const { from, isWholePass, countedIn, distance: asked } = this.#goal.value;
    const { steps, isSettled } = this.search.value;
    const found = steps.value.length;
    const distance = countedIn ? this.search.value.counterpartOf(countedIn, asked) : asked;
    if (distance === null) return null;
    const group = isWholePass
      ? this.search.value.groupOf(isSettled.value ? Math.min(distance, found) : distance)
      : undefined;
    if (group) return group.last < found || group.edit !== undefined || isSettled.value ? group.last : null;
    if (from === 'end') return isSettled.value ? Math.max(found - distance, 0) : null;
    return distance <= found || isSettled.value ? Math.min(distance, found) : null;
  });

  /** How far the search must come for `step`, where that is known beforehand. */
  readonly wanted = computed(() => {
    const { from, distance, isWholePass, countedIn } = this.#goal.value;
    return from === 'start' && !isWholePass && !countedIn ? distance : Infinity;
  });

  readonly isAtEnd = computed(() => {
    const { steps, isSettled } = this.search.value;
    return isSettled.value && this.step.value === steps.value.length;
  });

  /** Whether the user asked for the last step. This holds even while it is being found, or if there are no steps. */
  readonly isSentToEnd = computed(() => this.#goal.value.from === 'end' && this.#goal.value.distance === 0);

  readonly isKeptAtEnd = computed(
    () => this.isSentToEnd.value || (this.isAtEnd.value && this.step.value !== this.search.value.start),
  );

  readonly destination = computed((): Destination | null => {
    const step = this.step.value;
    if (step === null) return null;
    const goal = this.#goal.value;
    const search = this.search.value;
    // The steps are read without subscribing, since finding later steps does not change this one.
    const changed = step === 0 ? undefined : search.steps.peek()[step - 1].subgraph;
    const subgraph = goal.subgraph ?? changed ?? 0;
    const compare = goal.compare ?? (subgraph === changed && this.#comparesSteps.value);
    const mode = !compare ? 'single' : step === 0 ? 'inference' : 'step';
    const group = goal.isWholePass ? untracked(() => search.groupOf(step)) : undefined;
    const since = Math.max((group?.first ?? step) - 1, 0);
    return { step, since, subgraph, mode, reveal: goal.reveal };
  });

  goTo(step: number): void {
    this.#goal.value = { from: 'start', distance: step };
  }

  goToEnd(): void {
    this.#goal.value = { from: 'end', distance: 0 };
  }

  move(by: 1 | -1): void {
    const step = this.step.value;
    const { from, distance }: Goal = step === null ? this.#goal.value : { from: 'start', distance: step };
    this.#goal.value = { from, distance: Math.max(distance + (from === 'start' ? by : -by), 0) };
  }

  /** Shows the graph before a step's group beside the graph after it. */
  goToWholePass(step: number): void {
    this.#goal.value = { from: 'start', distance: step, isWholePass: true };
  }

  /** Moves to the next or the previous group of steps. From inside a group, moving forward finishes that group. */
  moveByPass(by: 1 | -1): void {
    const step = this.step.value;
    if (step === null || (by === 1 && this.isAtEnd.value)) return;
    this.goToWholePass(by === 1 ? step + 1 : (this.search.value.groupOf(step)?.first ?? 1) - 1);
  }

  /** Shows the stored shapes beside the inferred ones. */
  showInference(): void {
    this.#goal.value = { ...START, subgraph: this.destination.value?.subgraph, compare: true };
  }

  showSubgraph(subgraph: number, reveal?: Selection): void {
    const { compare, ...place } = this.#goal.value;
    this.#goal.value = {
      ...place,
      subgraph,
      reveal,
      compare: this.step.value === 0 ? compare : undefined,
    };
  }

  /** Shows the graph that the passes start from: as it was opened, or after the edits. */
  showAtStart(subgraph: number, reveal?: Selection): void {
    const distance = this.search.value.start;
    this.#goal.value = {
      from: 'start',
      distance,
      subgraph,
      reveal,
      compare: distance > 0 ? false : undefined,
    };
  }

  /** Shows the graph before the last edit beside the graph after it, in `subgraph` if the edit changes that one. */
  showLastEdit(subgraph?: number): void {
    const { editSteps, start } = this.search.value;
    const isChanged = editSteps.some(
      (step) => step.edit === editSteps[start - 1].edit && step.subgraph === subgraph,
    );
    const place = isChanged ? { subgraph, compare: this.#comparesSteps.value } : {};
    this.#goal.value = { from: 'start', distance: start, isWholePass: true, ...place };
  }

  /**
   * Call this before the steps are found again. The view then stays at the end, or else at the same rewrite.
   * At step 0, `selection` is brought back into view, since new shapes move the nodes.
   */
  keepPlace(selection: Selection | null = null): void {
    const { reveal: _, ...goal } = this.#goal.value;
    const step = this.step.value;
    if (this.isKeptAtEnd.value) {
      this.#goal.value = { ...goal, from: 'end', distance: 0, countedIn: undefined };
    } else if (step === null || goal.countedIn) {
      this.#goal.value = goal;
    } else if (step > 0) {
      this.#goal.value = { ...goal, from: 'start', distance: step, countedIn: this.search.value };
    } else {
      const reveal: Selection | undefined = selection
        ? { kind: selection.kind, id: selection.id, side: 'after' }
        : undefined;
      this.#goal.value = { ...START, subgraph: goal.subgraph, compare: goal.compare, reveal };
    }
  }

  /** Shows a node or tensor of the graph that the last step leaves. */
  showInResult(subgraph: number, reveal: Selection): void {
    this.#goal.value = { from: 'end', distance: 0, subgraph, compare: false, reveal };
  }

  /** Chooses two panes or one. A choice made on a step holds for the other steps too. */
  setCompare(compare: boolean): void {
    if (this.step.value !== 0) this.#comparesSteps.value = compare;
    this.#goal.value = { ...this.#goal.value, compare };
  }
}
