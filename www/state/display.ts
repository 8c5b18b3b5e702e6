import { batch, computed, signal } from '@preact/signals';
import type { Undimmed } from '../canvas/paint/dimming';
import { indexAhead } from '../canvas/picture';
import type { Focus, Selection } from '../canvas/selection';
import type { Details, Folding, ModelApi, ModelInput, ModelSummary, Scene, View } from '../lib';
import { Groups, subjectOf } from './groups';
import type { Destination } from './timeline';

export interface Frame extends View {
  folding: Folding | null;
  scene: Scene;
  /** The inputs at this step, if edits follow it. */
  inputs?: readonly ModelInput[];
}

/** What the graph and the details show. It lags behind the timeline by one round trip to the worker. */
export class Display {
  readonly frame = signal<Frame | null>(null);
  /** The frame that has reached the screen. */
  readonly painted = signal<Frame | null>(null);
  readonly selection = signal<Selection | null>(null);
  readonly focus = signal<Focus>('start');
  readonly details = signal<Details | null>(null);
  /** Increases whenever another model is drawn: at each new step, subgraph, size or choice of passes. */
  readonly revision = signal(0);
  /** While this is set, the subgraph's other nodes are dimmed. */
  readonly undimmed = signal<(Undimmed & { subgraph: number }) | null>(null);
  /** Whether the selection is in the model before the step. At step 0 both panes show the same model. */
  readonly isBeforeSelected = computed(
    () => this.frame.value?.mode === 'step' && this.selection.value?.side === 'before',
  );
  readonly groups = new Groups();
  /** Where the camera goes once the groups are drawn as asked. */
  #focusWhenFolded: Focus = 'start';
  readonly #reached = signal<Destination | null>(null);
  readonly isOutdated = signal(false);
  readonly #described = signal<{ frame: Frame; selection: Selection | null } | null>(null);

  readonly hasStaleDetails = computed(() => {
    const described = this.#described.value;
    if (this.isOutdated.value) return false;
    return described?.frame !== this.frame.value || described.selection !== this.selection.value;
  });

  constructor(
    private readonly api: ModelApi,
    private readonly summary: ModelSummary,
  ) {}

  hasReached(destination: Destination): boolean {
    const isFoldedAsAsked = this.frame.value?.folding === this.groups.folding.value;
    return this.#reached.value === destination && isFoldedAsAsked && !this.isOutdated.value;
  }

  /**
   * Notes that the worker has discarded the steps that led to the frame. The frame stays on screen until the
   * next one.
   */
  outdate(): void {
    this.isOutdated.value = true;
  }

  /** `lastEdit` is the number of the last step of an edit. */
  async show(destination: Destination, lastEdit: number): Promise<void> {
    const { step, since, subgraph, mode, reveal } = destination;
    const old = this.frame.value;
    const staysInSubgraph = old?.subgraph === subgraph;
    const view = { step, since, subgraph, mode };
    const isArrival = destination !== this.#reached.value;
    if (isArrival) {
      this.groups.arrive(staysInSubgraph, step > 0 ? this.summary.subgraphs[subgraph].operators : 0);
      if (reveal) this.groups.reveal(reveal);
    }
    const folding = this.groups.folding.value;
    const focus = isArrival ? (reveal ?? usualFocus(step)) : this.#focusWhenFolded;
    const isSameView =
      !this.isOutdated.value &&
      staysInSubgraph &&
      old.step === step &&
      old.since === since &&
      old.mode === mode;
    const frame =
      isSameView && old.folding === folding
        ? old
        : {
            ...view,
            folding,
            scene: await this.api.scene(view, folding).then(indexAhead),
            inputs: step < lastEdit ? await this.api.inputsAt(step) : undefined,
          };
    // Ids are stable across steps, so a selection can follow its node.
    const kept = staysInSubgraph ? this.selection.value : null;
    const followed: Selection | null =
      kept && !isSameView ? { kind: kept.kind, id: kept.id, side: 'after' } : kept;
    batch(() => {
      if (!isSameView) this.revision.value++;
      this.#reached.value = destination;
      this.isOutdated.value = false;
      this.frame.value = frame;
      this.selection.value = (isArrival && reveal) || followed;
      this.focus.value = focus;
    });
  }

  async describe(): Promise<void> {
    const frame = this.frame.value;
    const selection = this.selection.value;
    if (!frame) return;
    const { step, since, subgraph, mode } = frame;
    const isBefore = this.isBeforeSelected.value;
    const subject = selection ? subjectOf(selection) : 'subgraph';
    const details = await this.api.details({ step, since, subgraph, mode }, subject, isBefore);
    batch(() => {
      this.#described.value = { frame, selection };
      if (details) this.details.value = details;
      else if (this.selection.value === selection) this.selection.value = null;
    });
  }

  /** Selects something, and brings it into view. */
  reveal(selection: Selection): void {
    batch(() => {
      this.selection.value = selection;
      this.#focusWhenFolded = selection;
      if (this.groups.folding.value) this.groups.reveal(selection);
      else this.focus.value = selection;
    });
  }

  /** Folds the graph into groups, or draws every operator. */
  setFolded(isFolded: boolean): void {
    const selection = this.selection.value;
    this.#focusWhenFolded = selection ?? usualFocus(this.frame.value?.step ?? 0);
    batch(() => {
      this.groups.setFolded(isFolded);
      if (selection) this.groups.reveal(selection);
    });
  }

  setGroupOpen(group: number, isOpen: boolean): void {
    this.#focusWhenFolded = { kind: 'group', id: group };
    if (isOpen) this.groups.open(group);
    else if (this.frame.value) this.groups.close(group, this.frame.value.scene);
  }
}

function usualFocus(step: number): Focus {
  return step > 0 ? 'change' : 'start';
}
