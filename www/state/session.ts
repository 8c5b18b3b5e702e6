import { batch, computed, effect, type Signal, signal } from '@preact/signals';
import type { Flagged } from '../canvas/flags';
import type { Selection } from '../canvas/selection';
import {
  type Core,
  type DeviceInfo,
  type Format,
  isRefusal,
  type ModelStructure,
  type ModelSummary,
  type OpenedModel,
  type PassInfo,
  type Problems,
  type ProblemView,
} from '../lib';
import type { Notice } from '../ui/Callout';
import { Agenda } from './agenda';
import { Assumptions } from './assumptions';
import { CallPath } from './callPath';
import { Display } from './display';
import { Edits } from './edits';
import { isDetailsOpen } from './panels';
import { Queries } from './queries';
import { Saving } from './saving';
import { Skips } from './skips';
import { type PassSettings, StepSearch } from './stepSearch';
import { Timeline } from './timeline';

/** What an open model is called on the page, and in the names of its downloads. */
type Names = Pick<Session, 'name' | 'fileName' | 'stem' | 'sourceEnding'>;

const PLAY_PAUSE_MS = 1100;

/** One open model, and what the user does with it. Actions only set signals, which the `Agenda` follows. */
export class Session {
  readonly name: string;
  /** The name of the opened file, which may hold other models too. */
  readonly fileName: string;
  readonly origin: OpenedModel['origin'];
  /** How the names of the model's downloads begin. */
  readonly stem: string;
  /** How the name of a saved C array ends. */
  readonly sourceEnding: string;
  readonly source: OpenedModel['source'];
  readonly summary: ModelSummary;
  readonly passes: readonly PassInfo[];
  readonly devices: readonly DeviceInfo[];
  /** The passes, target and device as the user has set them. `search` catches up once the worker has taken them. */
  readonly settings: Signal<PassSettings>;
  readonly search: Signal<StepSearch>;
  /** The device that the steps were found for. */
  readonly device = computed(() => this.deviceNamed(this.search.value.settings.device));
  readonly timeline: Timeline;
  readonly display: Display;
  readonly assumptions: Assumptions;
  readonly edits: Edits;
  readonly skips = new Skips(this);
  readonly saving: Saving;
  readonly queries: Queries;
  readonly callPath = new CallPath();
  /** Facts about the whole model after the edits. Null until the worker has had time for them. */
  readonly structure = signal<ModelStructure | null>(null);
  /** The problems found for one `display.revision`, which may lag behind the one that is drawn. */
  readonly allProblems = signal<(Problems & { revision: number }) | null>(null);
  /** The problems of the subgraph that is drawn. */
  readonly problemsHere = computed(() => {
    const subgraph = this.drawnSubgraph.value;
    return this.allProblems.value?.problems.filter((problem) => problem.subgraph === subgraph) ?? [];
  });
  /** What a run found in the subgraph that is drawn. */
  readonly marks = signal<readonly Flagged[]>([]);
  readonly flagged = computed((): readonly Flagged[] => [...this.problemsHere.value, ...this.marks.value]);
  readonly chosenProblem = signal<ProblemView | null>(null);
  readonly notice = signal<Notice | null>(null);
  readonly isPlaying = signal(false);
  readonly drawnSubgraph = computed(() => this.display.frame.value?.subgraph ?? 0);
  readonly #lifetime = new AbortController();
  /** Aborts when the model is closed. */
  readonly closed = this.#lifetime.signal;
  readonly #firstSettings: PassSettings;
  readonly #disposers: (() => void)[];

  constructor(
    readonly core: Core,
    {
      api,
      source,
      name,
      fileName,
      origin,
      stem,
      sourceEnding,
      summary,
      passes,
      devices,
      inputs,
      settings,
    }: Names & OpenedModel,
    onCrash: (error: unknown) => void,
  ) {
    this.source = source;
    this.name = name;
    this.fileName = fileName;
    this.origin = origin;
    this.stem = stem;
    this.sourceEnding = sourceEnding;
    this.#firstSettings = settings;
    this.summary = summary;
    this.passes = passes;
    this.devices = devices;
    this.settings = signal(settings);
    this.search = signal(new StepSearch(settings));
    this.timeline = new Timeline(this.search);
    this.display = new Display(api, summary);
    this.queries = new Queries(api);
    this.saving = new Saving(api, this);
    this.edits = new Edits(api, this);
    this.assumptions = new Assumptions(api, (notice) => {
      this.notice.value = notice;
    });
    this.assumptions.inputs.value = inputs;
    if (summary.notes.length > 0) {
      const title = 'Parts of this model are newer than Fuselens, so it can be viewed but not saved';
      this.notice.value = { tone: 'warning', title, lines: summary.notes };
    }
    this.#disposers = [...new Agenda(api, this).follow(onCrash), effect(() => this.#play())];
  }

  close(): void {
    for (const dispose of this.#disposers) dispose();
    this.#lifetime.abort();
  }

  /** Called when something else takes the screen. The model stays open. */
  leaveScreen(): void {
    this.isPlaying.value = false;
    this.display.painted.value = null;
  }

  /** Whether the user has changed the target, the device, the passes, the skipped steps or a size. */
  hasChoices(): boolean {
    const isResized = this.assumptions.inputs.value.some((input) => input.is_resized);
    return isResized || this.settings.value !== this.#firstSettings;
  }

  /** The number of operators in the whole model after a step that has been found. */
  operatorsAt(step: number): number {
    return this.search.value.steps.value[step - 1]?.operators ?? this.summary.operators;
  }

  /** Changes the settings, so the steps are found again. The view keeps its place among them unless given a `step`. */
  change(changes: Partial<PassSettings>, step?: number): void {
    batch(() => {
      this.isPlaying.value = false;
      this.settings.value = { ...this.settings.value, ...changes };
      if (step === undefined) this.timeline.keepPlace();
      else this.timeline.goTo(step);
    });
  }

  deviceNamed(name: string | null | undefined): DeviceInfo | undefined {
    return this.devices.find((device) => device.name === name);
  }

  /** Without a name, every device counts. If the device does not read the target, its own format becomes the target. */
  chooseDevice(name?: string): void {
    const { target } = this.settings.value;
    const formats = this.deviceNamed(name)?.formats ?? [target];
    this.change({ device: name, target: formats.includes(target) ? target : formats[0] });
  }

  /** Drops the device if it does not read the target. */
  chooseTarget(target: Format): void {
    const device = this.deviceNamed(this.settings.value.device);
    this.change({ target, device: device?.formats.includes(target) ? device.name : undefined });
  }

  /** Applies a move that the user made on the timeline, which stops playback. */
  navigate(action: (timeline: Timeline) => void): void {
    batch(() => {
      this.isPlaying.value = false;
      action(this.timeline);
    });
  }

  /** Opens a subgraph that a node of the drawn one runs. */
  enter(callee: number, node: number): void {
    this.callPath.enter(callee, this.drawnSubgraph.value, node);
    this.navigate((timeline) => timeline.showSubgraph(callee));
  }

  /** Selects a node or tensor of any subgraph, as of the current step. */
  reveal(subgraph: number, kind: Selection['kind'], id: number): void {
    this.navigate((timeline) => timeline.showSubgraph(subgraph, { kind, id, side: 'after' }));
  }

  /** Selects a tensor of any subgraph, and opens its details. */
  readonly showTensor = (subgraph: number, id: number): void => {
    isDetailsOpen.value = true;
    this.reveal(subgraph, 'tensor', id);
  };

  /** Goes to a problem's node, or its tensor, as of the current step. */
  readonly showProblem = (
    problem: ProblemView,
    kind: Selection['kind'] = problem.node ? 'node' : 'tensor',
  ): void => {
    const place = problem[kind];
    this.chosenProblem.value = problem;
    isDetailsOpen.value = true;
    this.navigate((timeline) =>
      timeline.showSubgraph(problem.subgraph, place && { kind, id: place.id, side: 'after' }),
    );
  };

  togglePlay(): void {
    batch(() => {
      this.isPlaying.value = !this.isPlaying.value;
      if (!this.isPlaying.value) return;
      if (this.timeline.isAtEnd.value) this.timeline.goTo(1);
      else this.timeline.move(1);
    });
  }

  /** Warns if the model's file has changed. Weights are read on demand, so a changed file would mix two models. */
  confirmUnchanged(): void {
    this.queries.ask('confirmUnchanged', []).catch((error) => this.report(`${this.name} has changed`, error));
  }

  /** Stops finding and checking steps. A view that waits for the search goes to the last step found. */
  stopSearch(): void {
    const { isStopped, steps } = this.search.value;
    this.navigate((timeline) => {
      isStopped.value = true;
      if (timeline.step.value === null) timeline.goTo(steps.value.length);
    });
  }

  /** Shows why the core turned a request down. Any other error is thrown again. */
  report(title: string, error: unknown): void {
    if (!isRefusal(error)) throw error;
    this.notice.value = { tone: 'error', title, lines: [error.message] };
  }

  #play(): (() => void) | undefined {
    if (!this.isPlaying.value) return;
    if (this.timeline.isAtEnd.value) this.isPlaying.value = false;
    else if (this.display.painted.value?.step === this.timeline.step.value) {
      const timer = setTimeout(() => this.timeline.move(1), PLAY_PAUSE_MS);
      return () => clearTimeout(timer);
    }
  }
}
