import { batch, computed, effect, signal, untracked } from '@preact/signals';
import type { CoreApi } from '../core/client';
import type { View } from '../core/worker';
import { raiseAfter } from '../ui/delay';
import { isDetailsOpen } from './panels';
import { StepSearch } from './search';
import type { Session } from './session';

interface Task {
  run(): Promise<void>;
  /** Names work that comes in slices. A slice is cut short once other work is more urgent. */
  slice?: string;
}

/** A check cannot be interrupted, so none starts while the user is moving through the steps. */
const REST_MS = 200;
/** A painted canvas takes a few frames to reach the screen, and background work would compete with that. */
const FIRST_PICTURE_MS = 100;

/**
 * Decides what the worker does next, by comparing what the user asked for with what has been delivered. One
 * request runs at a time. So no answer is ever out of date, and a burst of clicks costs one scene.
 */
export class Agenda {
  readonly #running = signal<Task | null>(null);
  readonly #isResting = signal(false);
  readonly #hasPainted = computed(() => this.session.stage.painted.value !== null);
  readonly #isPictureOnScreen = signal(false);

  constructor(
    private readonly api: CoreApi,
    private readonly session: Session,
  ) {}

  /** Gives the functions that end it. */
  follow(onCrash: (error: unknown) => void): (() => void)[] {
    return [
      effect(() => this.#work(onCrash)),
      effect(() => this.#rest()),
      effect(() =>
        this.#hasPainted.value ? raiseAfter(this.#isPictureOnScreen, FIRST_PICTURE_MS) : undefined,
      ),
    ];
  }

  #work(onCrash: (error: unknown) => void): void {
    const running = this.#running.value;
    if (running) {
      if (running.slice && this.#nextTask()?.slice !== running.slice) this.api.interrupt().catch(onCrash);
      return;
    }
    const task = this.#nextTask();
    if (!task) return;
    this.#running.value = task;
    untracked(task.run).then(() => {
      this.#running.value = null;
    }, onCrash);
  }

  #nextTask(): Task | null {
    return this.#awaitedTask() ?? (this.#isPictureOnScreen.value ? this.#backgroundTask() : null);
  }

  /** The most urgent thing that the user is waiting for. */
  #awaitedTask(): Task | null {
    const { stage, timeline, saving, settings, assumptions, questions } = this.session;
    const search = this.session.search.value;
    if (settings.value !== search.settings) return { run: () => this.#configure() };
    if (assumptions.pending.value.length > 0) return { run: () => this.#assume() };
    const destination = timeline.destination.value;
    const savedStep = saving.request.value?.step;
    if (destination && savedStep === null) return { run: async () => saving.settleOn(destination.step) };
    if (destination && !stage.hasReached(destination)) return { run: () => stage.show(destination) };
    if (isDetailsOpen.value && stage.hasStaleDetails.value) return { run: () => stage.describe() };
    if (destination && questions.pending.value.length > 0)
      return { run: () => questions.answerNext(destination) };
    if (typeof savedStep === 'number')
      return this.#checkUpTo(savedStep) ?? { run: () => saving.write(savedStep) };
    const wanted = timeline.wanted.value;
    return destination ? null : { slice: `find ${wanted}`, run: () => search.advance(this.api, wanted) };
  }

  #backgroundTask(): Task | null {
    const { stage, timeline, survey } = this.session;
    const search = this.session.search.value;
    const { checks } = search;
    if (stage.hasStaleDetails.value) return { run: () => stage.describe() };
    const frame = stage.frame.value;
    const { findings } = this.session;
    // Only the first answer is urgent. While the user moves through the steps, the one before stands in.
    if (frame && timeline.destination.value && findings.value?.edition !== stage.edition.value) {
      if (!findings.value || this.#isResting.value) return { run: () => this.#findProblems(frame) };
    }
    if (!survey.value) return { run: () => this.#survey() };
    const shown = timeline.step.value;
    if (shown && !checks.of(shown) && this.#isResting.value)
      return { run: () => this.#check(checks.checkEarly(this.api, shown)) };
    if (search.isStopped.value) return null;
    if (!search.isSettled.value) return { slice: 'find', run: () => search.advance(this.api) };
    return this.#isResting.value ? this.#checkUpTo(search.steps.value.length) : null;
  }

  #checkUpTo(step: number): Task | null {
    const { checks } = this.session.search.value;
    if (checks.reached.value >= step) return null;
    return { slice: `check ${step}`, run: () => this.#check(checks.advance(this.api, step)) };
  }

  /** The worker has forgotten its steps. */
  #searchAgain(settings = this.session.search.value.settings): void {
    const { stage, search, saving } = this.session;
    batch(() => {
      stage.outdate();
      search.value = new StepSearch(settings);
      saving.abandon();
    });
  }

  async #check(request: Promise<void>): Promise<void> {
    const { saving, timeline } = this.session;
    try {
      await request;
    } catch (error) {
      const title = 'A step failed its check, so the steps go on without it';
      this.session.report(saving.isBusy.value ? `${title}. The model was not saved` : title, error);
      saving.cancel();
      if (timeline.isKeptAtEnd.value) timeline.keepPlace();
      this.#searchAgain();
    }
  }

  async #configure(): Promise<void> {
    const { session } = this;
    const settings = session.settings.value;
    try {
      await this.api.configure(settings);
      session.notice.value = null;
      this.#searchAgain(settings);
    } catch (error) {
      session.report('That choice was not applied', error);
      session.settings.value = session.search.value.settings;
    }
  }

  async #assume(): Promise<void> {
    const { session } = this;
    const { stage, timeline, search } = session;
    if (!(await session.assumptions.applyNext())) return;
    session.survey.value = null;
    session.findings.value = null;
    session.saving.withdrawRefusal();
    session.saving.abandon();
    session.navigate(() => timeline.keepPlace(stage.selection.value));
    stage.outdate();
    // Step 0 needs no search, so it is drawn while the old steps are still listed.
    const destination = timeline.destination.value;
    if (destination?.step === 0 && !timeline.isSentToEnd.value) await stage.show(destination);
    search.value = new StepSearch(search.value.settings);
  }

  async #findProblems({ step, since, subgraph, mode }: View): Promise<void> {
    const edition = this.session.stage.edition.value;
    this.session.findings.value = { ...(await this.api.findings({ step, since, subgraph, mode })), edition };
  }

  async #survey(): Promise<void> {
    this.session.survey.value = await this.api.survey();
  }

  #rest(): (() => void) | undefined {
    // A panel asks its questions in a chain, and a check between each two would leave it blank for long.
    void this.session.questions.pending.value;
    this.#isResting.value = false;
    return this.session.timeline.destination.value ? raiseAfter(this.#isResting, REST_MS) : undefined;
  }
}
