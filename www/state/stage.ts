import { batch, computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import type { View } from '../core/worker';
import type { Focus, Selection } from '../graph/selection';
import type { Details, Scene, Subject } from '../wasm/fuselens';
import type { Destination } from './timeline';

export interface Frame extends View {
  scene: Scene;
}

/** What the graph and the details show. It trails the timeline by a trip to the worker. */
export class Stage {
  readonly frame = signal<Frame | null>(null);
  /** The frame that has reached the screen. */
  readonly painted = signal<Frame | null>(null);
  readonly selection = signal<Selection | null>(null);
  readonly focus = signal<Focus>('start');
  readonly details = signal<Details | null>(null);
  readonly #reached = signal<Destination | null>(null);
  readonly #isOutdated = signal(false);
  readonly #described = signal<{ frame: Frame; selection: Selection | null } | null>(null);

  readonly hasStaleDetails = computed(() => {
    const described = this.#described.value;
    if (this.#isOutdated.value) return false;
    return described?.frame !== this.frame.value || described.selection !== this.selection.value;
  });

  constructor(private readonly api: CoreApi) {}

  hasReached(destination: Destination): boolean {
    return this.#reached.value === destination && !this.#isOutdated.value;
  }

  /** The worker has forgotten the steps that led to the frame. It stays on screen until there is another. */
  outdate(): void {
    this.#isOutdated.value = true;
  }

  async show(destination: Destination): Promise<void> {
    const { step, since, subgraph, mode, reveal } = destination;
    const old = this.frame.value;
    const staysInSubgraph = old?.subgraph === subgraph;
    const view = { step, since, subgraph, mode };
    const isUnchanged =
      !this.#isOutdated.value &&
      staysInSubgraph &&
      old.step === step &&
      old.since === since &&
      old.mode === mode;
    const frame = isUnchanged ? old : { ...view, scene: await this.api.scene(view) };
    // Ids last across steps, so a selection can follow its node.
    const kept = staysInSubgraph ? this.selection.value : null;
    const followed: Selection | null =
      kept && !isUnchanged ? { kind: kept.kind, id: kept.id, side: 'after' } : kept;
    batch(() => {
      this.#reached.value = destination;
      this.#isOutdated.value = false;
      this.frame.value = frame;
      this.selection.value = reveal ?? followed;
      this.focus.value = reveal ?? (step > 0 ? 'change' : 'start');
    });
  }

  async describe(): Promise<void> {
    const frame = this.frame.value;
    const selection = this.selection.value;
    if (!frame) return;
    const { step, since, subgraph, mode } = frame;
    // Only a step has a model before it. Inference's two panes show the same one.
    const isBefore = mode === 'step' && selection?.side === 'before';
    const details = await this.api.details({ step, since, subgraph, mode }, subjectOf(selection), isBefore);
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
      this.focus.value = selection;
    });
  }
}

function subjectOf(selection: Selection | null): Subject {
  if (!selection) return 'subgraph';
  return selection.kind === 'node' ? { node: selection.id } : { tensor: selection.id };
}
