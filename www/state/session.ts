import { batch, computed, effect, type Signal, signal, untracked } from '@preact/signals';
import { type CoreApi, isRefusal } from '../core/client';
import type { Selection } from '../graph/selection';
import type { Finding, ModelInput, Overview, PassInfo, Scene, Survey } from '../wasm/fuselens';
import { Assumptions } from './assumptions';
import { isDetailsOpen } from './panels';
import { Rewrites } from './rewrites';
import { saveAs, savedName } from './saving';
import { type Choices, StepSearch } from './search';
import { Stage } from './stage';
import { Timeline } from './timeline';
import { Trail } from './trail';

export interface Notice {
  tone: 'info' | 'warning' | 'error';
  title: string;
  lines: readonly string[];
}

export interface Opened {
  name: string;
  overview: Overview;
  passes: PassInfo[];
  inputs: ModelInput[];
  settings: Choices;
}

type Task = () => Promise<void>;

const PLAY_PAUSE_MS = 1100;
/** A check cannot be interrupted, so none starts while the user is moving through the steps. */
const REST_MS = 200;

/**
 * One open model. The user's actions only set signals; `#nextTask` compares them with what the worker has
 * delivered, and one request runs at a time. So no answer is ever out of date, and a burst of clicks costs
 * one scene rather than one each.
 */
export class Session {
  readonly name: string;
  readonly overview: Overview;
  readonly passes: readonly PassInfo[];
  /** As ticked, which the search may not have taken up yet. */
  readonly settings: Signal<Choices>;
  readonly search: Signal<StepSearch>;
  readonly timeline: Timeline;
  readonly stage: Stage;
  readonly assumptions: Assumptions;
  readonly rewrites = new Rewrites(this);
  readonly trail = new Trail();
  /** Of step 0. Null until the worker has had time for it. */
  readonly survey = signal<Survey | null>(null);
  /** Those of the subgraph that is drawn. */
  readonly problemsHere = computed(() => {
    const subgraph = this.#drawnSubgraph.value;
    return this.survey.value?.problems.filter((problem) => problem.subgraph === subgraph) ?? [];
  });
  readonly chosenProblem = signal<Finding | null>(null);
  readonly notice = signal<Notice | null>(null);
  readonly isPlaying = signal(false);
  readonly isSaving = signal(false);
  readonly #isWaitingForWorker = signal(false);
  readonly #isResting = signal(false);
  readonly #hasPainted = computed(() => this.stage.painted.value !== null);
  readonly #drawnSubgraph = computed(() => this.stage.frame.value?.subgraph);
  readonly #disposers: (() => void)[];

  constructor(
    private readonly api: CoreApi,
    { name, overview, passes, inputs, settings }: Opened,
    onCrash: (error: unknown) => void,
  ) {
    this.name = name;
    this.overview = overview;
    this.passes = passes;
    this.settings = signal(settings);
    this.search = signal(new StepSearch(settings));
    this.timeline = new Timeline(this.search);
    this.stage = new Stage(api);
    this.assumptions = new Assumptions(api, (notice) => {
      this.notice.value = notice;
    });
    this.assumptions.inputs.value = inputs;
    if (overview.notes.length > 0) {
      const title = 'Parts of this model are newer than Fuselens, so it can be viewed but not saved';
      this.notice.value = { tone: 'warning', title, lines: overview.notes };
    }
    this.#disposers = [
      effect(() => this.#work(onCrash)),
      effect(() => this.#play()),
      effect(() => this.#rest()),
    ];
  }

  close(): void {
    for (const dispose of this.#disposers) dispose();
  }

  /** The operators in the whole model after a step that has been found. */
  operatorsAt(step: number): number {
    return this.search.value.steps.value[step - 1]?.operators ?? this.overview.operators;
  }

  /** The steps are found again, and the view goes to `step` of them. */
  change(changes: Partial<Choices>, step = 0): void {
    batch(() => {
      this.isPlaying.value = false;
      this.settings.value = { ...this.settings.value, ...changes };
      this.timeline.goTo(step);
    });
  }

  /** Moves on the timeline by hand, which ends play. */
  navigate(action: (timeline: Timeline) => void): void {
    batch(() => {
      this.isPlaying.value = false;
      action(this.timeline);
    });
  }

  /** Opens a subgraph that a node of the drawn one runs. */
  enter(callee: number, node: number): void {
    this.trail.enter(callee, this.#drawnSubgraph.value ?? 0, node);
    this.navigate((timeline) => timeline.showSubgraph(callee));
  }

  /** Selects a node or tensor of any subgraph, as of the current step. */
  reveal(subgraph: number, kind: Selection['kind'], id: number): void {
    this.navigate((timeline) => timeline.showSubgraph(subgraph, { kind, id, side: 'after' }));
  }

  /** Goes to a problem's node, or its tensor, at step 0, where it was found. */
  showProblem(problem: Finding, kind: Selection['kind'] = problem.node ? 'node' : 'tensor'): void {
    const place = problem[kind];
    this.chosenProblem.value = problem;
    isDetailsOpen.value = true;
    this.navigate((timeline) =>
      timeline.showAtStart(problem.subgraph, place && { kind, id: place.id, side: 'after' }),
    );
  }

  togglePlay(): void {
    batch(() => {
      this.isPlaying.value = !this.isPlaying.value;
      if (!this.isPlaying.value) return;
      if (this.timeline.isAtEnd.value) this.timeline.goTo(1);
      else this.timeline.move(1);
    });
  }

  example(pass: string): Promise<Scene> {
    return this.api.example(pass);
  }

  save(): void {
    this.isSaving.value = true;
  }

  #work(onCrash: (error: unknown) => void): void {
    const task = this.#isWaitingForWorker.value ? null : this.#nextTask();
    if (!task) return;
    this.#isWaitingForWorker.value = true;
    untracked(task).then(() => {
      this.#isWaitingForWorker.value = false;
    }, onCrash);
  }

  /** The most urgent thing that the worker has yet to do. */
  #nextTask(): Task | null {
    const { stage } = this;
    const search = this.search.value;
    const destination = this.timeline.destination.value;
    if (this.settings.value !== search.settings) return () => this.#configure();
    if (this.assumptions.pending.value.length > 0) return () => this.#assume();
    const { checks } = search;
    const checkUpTo =
      (step: number): Task =>
      () =>
        this.#check(checks.advance(this.api, step - checks.reached.value));
    if (destination && this.isSaving.value) {
      const { step } = destination;
      return checks.reached.value < step ? checkUpTo(step) : () => this.#save(step);
    }
    if (destination && !stage.hasReached(destination)) return () => stage.show(destination);
    // Nothing else competes with the first picture.
    if (!this.#hasPainted.value) return null;
    if (stage.hasStaleDetails.value) return () => stage.describe();
    if (!this.survey.value) return () => this.#survey();
    const shown = destination?.step;
    if (shown && !checks.of(shown) && this.#isResting.value)
      return () => this.#check(checks.checkEarly(this.api, shown));
    if (!search.isSettled.value) return () => search.advance(this.api);
    const count = search.steps.value.length;
    return checks.reached.value < count && this.#isResting.value ? checkUpTo(count) : null;
  }

  /** The worker has forgotten its steps. */
  #searchAgain(settings = this.search.value.settings): void {
    batch(() => {
      this.stage.outdate();
      this.search.value = new StepSearch(settings);
    });
  }

  async #check(request: Promise<void>): Promise<void> {
    try {
      await request;
    } catch (error) {
      const title = 'A step failed its check, so the steps go on without it';
      this.#report(this.isSaving.value ? `${title}. The model was not saved` : title, error);
      this.isSaving.value = false;
      this.#searchAgain();
    }
  }

  async #configure(): Promise<void> {
    const settings = this.settings.value;
    try {
      await this.api.configure(settings);
      batch(() => {
        this.#searchAgain(settings);
        this.notice.value = null;
      });
    } catch (error) {
      this.#report('That choice was not applied', error);
      this.settings.value = this.search.value.settings;
    }
  }

  async #assume(): Promise<void> {
    if (!(await this.assumptions.applyNext())) return;
    const { stage, timeline } = this;
    this.survey.value = null;
    this.navigate(() => timeline.restart(this.#drawnSubgraph.value ?? 0, stage.selection.value));
    // The old steps stay listed until the picture of one of them has gone.
    stage.outdate();
    if (timeline.destination.value) await stage.show(timeline.destination.value);
    this.search.value = new StepSearch(this.search.value.settings);
  }

  async #survey(): Promise<void> {
    this.survey.value = await this.api.survey();
  }

  async #save(step: number): Promise<void> {
    try {
      const { file, warnings } = await this.api.save(step);
      const name = savedName(this.name, step, this.search.value.settings.target);
      saveAs(file, name);
      this.notice.value =
        warnings.length > 0 ? { tone: 'warning', title: `Saved ${name}`, lines: warnings } : null;
    } catch (error) {
      this.#report('The model was not saved', error);
    } finally {
      this.isSaving.value = false;
    }
  }

  #report(title: string, error: unknown): void {
    if (!isRefusal(error)) throw error;
    this.notice.value = { tone: 'error', title, lines: [error.message] };
  }

  #rest(): (() => void) | undefined {
    this.#isResting.value = false;
    if (!this.timeline.destination.value) return;
    const timer = setTimeout(() => {
      this.#isResting.value = true;
    }, REST_MS);
    return () => clearTimeout(timer);
  }

  #play(): (() => void) | undefined {
    if (!this.isPlaying.value) return;
    if (this.timeline.isAtEnd.value) this.isPlaying.value = false;
    else if (this.stage.painted.value?.step === this.timeline.step.value) {
      const timer = setTimeout(() => this.timeline.move(1), PLAY_PAUSE_MS);
      return () => clearTimeout(timer);
    }
  }
}
