import { batch, computed, effect, signal, untracked } from '@preact/signals';
import { isRefusal, type ModelApi, type View } from '../lib';
import { setTrueAfter } from '../ui/delay';
import { isDetailsOpen } from './panels';
import type { Session } from './session';
import { type PassSettings, StepSearch } from './stepSearch';

interface Task {
  run(): Promise<void>;
  /** Names work that runs in time slices. The running slice is interrupted once other work is more urgent. */
  slice?: string;
}

/** A check cannot be interrupted, so none starts while the user is moving through the steps. */
const IDLE_MS = 200;
/** A painted canvas takes a few frames to reach the screen, and background work would compete with that. */
const FIRST_PICTURE_MS = 100;

/**
 * Decides what the worker does next, by comparing what the user asked for with what has been delivered. One
 * request runs at a time. So no answer is ever out of date, and a burst of clicks costs one scene.
 */
export class Agenda {
  readonly #running = signal<Task | null>(null);
  readonly #isIdle = signal(false);
  readonly #hasPainted = computed(() => this.session.display.painted.value !== null);
  readonly #isPictureOnScreen = signal(false);
  /** The rest of the core is downloaded only once the picture is on screen, and background work waits for it. */
  readonly #isCoreComplete = signal(false);

  constructor(
    private readonly api: ModelApi,
    private readonly session: Session,
  ) {}

  /** Starts giving the worker tasks, and returns the functions that stop this. */
  follow(onCrash: (error: unknown) => void): (() => void)[] {
    return [
      effect(() => this.#work(onCrash)),
      effect(() => this.#watchIdleness()),
      effect(() =>
        this.#hasPainted.value ? setTrueAfter(this.#isPictureOnScreen, FIRST_PICTURE_MS) : undefined,
      ),
      effect(() => {
        if (this.#isPictureOnScreen.value) void this.#completeCore();
      }),
    ];
  }

  async #completeCore(): Promise<void> {
    await this.session.core.complete();
    this.#isCoreComplete.value = true;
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
    return this.#urgentTask() ?? (this.#isCoreComplete.value ? this.#backgroundTask() : null);
  }

  /** The most urgent thing that the user is waiting for. */
  #urgentTask(): Task | null {
    const { display, timeline, saving, settings, assumptions, queries } = this.session;
    const search = this.session.search.value;
    if (settings.value !== search.settings) return { run: () => this.#configure() };
    if (assumptions.pending.value.length > 0)
      return { run: () => this.#assume().then(() => assumptions.finishNext()) };
    const destination = timeline.destination.value;
    const savedStep = saving.request.value?.step;
    if (destination && savedStep === null) return { run: async () => saving.settleOn(destination.step) };
    if (destination && !display.hasReached(destination))
      return { run: () => display.show(destination, search.start) };
    if (isDetailsOpen.value && display.hasStaleDetails.value) return { run: () => display.describe() };
    if (destination && queries.pending.value.length > 0)
      return { run: () => queries.answerNext(destination) };
    if (typeof savedStep === 'number')
      return this.#checkUpTo(savedStep) ?? { run: () => saving.write(savedStep) };
    const wanted = timeline.wanted.value;
    return destination ? null : { slice: `find ${wanted}`, run: () => search.advance(this.api, wanted) };
  }

  #backgroundTask(): Task | null {
    const { display, timeline, structure } = this.session;
    const search = this.session.search.value;
    const { checks } = search;
    if (display.hasStaleDetails.value) return { run: () => display.describe() };
    const frame = display.frame.value;
    const { allProblems } = this.session;
    // Only the first list of problems is urgent. While the user moves through the steps, the previous list stays.
    if (frame && timeline.destination.value && allProblems.value?.revision !== display.revision.value) {
      if (!allProblems.value || this.#isIdle.value) return { run: () => this.#findProblems(frame) };
    }
    if (!structure.value) return { run: () => this.#loadStructure() };
    const shown = timeline.step.value;
    if (shown && !checks.of(shown) && this.#isIdle.value)
      return { run: () => this.#check(checks.checkEarly(this.api, shown)) };
    if (search.isStopped.value) return null;
    if (!search.isSettled.value) return { slice: 'find', run: () => search.advance(this.api) };
    return this.#isIdle.value ? this.#checkUpTo(search.steps.value.length) : null;
  }

  #checkUpTo(step: number): Task | null {
    const { checks } = this.session.search.value;
    if (checks.reached.value >= step) return null;
    return { slice: `check ${step}`, run: () => this.#check(checks.advance(this.api, step)) };
  }

  /** Starts a new search for steps, after the worker has discarded those that it had. */
  #searchAgain(settings = this.session.search.value.settings): void {
    const { display, search, saving } = this.session;
    batch(() => {
      display.outdate();
      search.value = new StepSearch(settings, search.value.editSteps);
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
    } catch (error) {
      session.report('That choice was not applied', error);
      if (isRefusal(error)) session.saving.refuse(error.message);
      session.settings.value = session.search.value.settings;
      return;
    }
    session.notice.value = null;
    const isRetargeted = settings.target !== session.search.value.settings.target;
    if (isRetargeted && session.edits.list.value.length > 0) await this.#followRetarget(settings);
    else this.#searchAgain(settings);
  }

  /** The core has made the edits again for another target, perhaps with other steps and tensors. */
  async #followRetarget(settings: PassSettings): Promise<void> {
    const { assumptions, display, saving, search, timeline } = this.session;
    await assumptions.noteTaken((api) => api.configure(settings));
    const next = await this.#searchAfterEdits(settings);
    const isAtLastEdit = timeline.step.value === search.value.start && !timeline.isSentToEnd.value;
    saving.abandon();
    if (isAtLastEdit) return this.#showEdited(next);
    batch(() => {
      display.outdate();
      search.value = next;
    });
  }

  /** Forgets what was known of the model that the passes start from, and returns a search that begins with its edits. */
  async #searchAfterEdits(settings: PassSettings): Promise<StepSearch> {
    const { edits, structure, allProblems } = this.session;
    const { steps, flags } = edits.list.value.length > 0 ? await this.api.edited() : { steps: [], flags: [] };
    edits.flags.value = flags;
    structure.value = null;
    allProblems.value = null;
    return new StepSearch(settings, steps);
  }

  async #assume(): Promise<void> {
    const { session } = this;
    const { display, timeline, search, edits } = session;
    const editsBefore = edits.list.value;
    if (!(await session.assumptions.applyNext())) return;
    const next = await this.#searchAfterEdits(search.value.settings);
    // What a notice said of a saved file or a copied command is no longer true of these edits.
    if (edits.list.value !== editsBefore && session.notice.value?.tone !== 'error')
      session.notice.value = null;
    session.saving.withdrawRefusal();
    session.saving.abandon();
    // A size is tried on the edited model, so an earlier step may not show it.
    if (edits.list.value !== editsBefore || (timeline.step.value ?? Infinity) < search.value.start)
      return this.#showEdited(next);
    session.navigate(() => timeline.keepPlace(display.selection.value));
    display.outdate();
    // Step 0 needs no search, so it is drawn while the old steps are still listed.
    const destination = timeline.destination.value;
    if (destination?.step === 0 && !timeline.isSentToEnd.value) await display.show(destination, next.start);
    search.value = next;
  }

  /** Goes to the last edit, so that a save holds every edit. */
  #showEdited(search: StepSearch): void {
    const { session } = this;
    const [subgraph, selection] = [session.drawnSubgraph.value, session.display.selection.value];
    session.navigate((timeline) => {
      session.display.outdate();
      session.search.value = search;
      if (search.start > 0) timeline.showLastEdit(subgraph);
      else timeline.showAtStart(subgraph, selection ? { ...selection, side: 'after' } : undefined);
    });
  }

  async #findProblems({ step, since }: View): Promise<void> {
    const revision = this.session.display.revision.value;
    // An edit that is half made leaves errors that its later steps cure.
    const group = this.session.search.value.groupOf(step);
    const span = { step: group?.edit === undefined ? step : group.last, since };
    this.session.allProblems.value = { ...(await this.api.problems(span)), revision };
  }

  async #loadStructure(): Promise<void> {
    this.session.structure.value = await this.api.structure();
  }

  #watchIdleness(): (() => void) | undefined {
    // Queries count as activity. A panel sends them in a chain, and a check between each two would leave it
    // blank for long.
    void this.session.queries.pending.value;
    this.#isIdle.value = false;
    return this.session.timeline.destination.value ? setTrueAfter(this.#isIdle, IDLE_MS) : undefined;
  }
}
