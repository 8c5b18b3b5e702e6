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
  readonly #described = signal<{ frame: Frame; selection: Selection | null } | null>(null);

  readonly hasStaleDetails = computed(() => {
    const described = this.#described.value;
    return described?.frame !== this.frame.value || described.selection !== this.selection.value;
  });

  constructor(private readonly api: CoreApi) {}

  hasReached(destination: Destination): boolean {
    return this.#reached.value === destination;
  }

  async show(destination: Destination, { isOutdated = false } = {}): Promise<void> {
    const { step, subgraph, mode, reveal } = destination;
    const old = this.frame.value;
    const staysInSubgraph = old?.subgraph === subgraph;
    const view = { step, subgraph, mode };
    const isUnchanged = !isOutdated && staysInSubgraph && old.step === step && old.mode === mode;
    const frame = isUnchanged ? old : { ...view, scene: await this.api.scene(view) };
    // Ids last across steps, so a selection can follow its node.
    const kept = staysInSubgraph ? this.selection.value : null;
    const followed: Selection | null = kept && !isUnchanged ? { ...kept, side: 'after' } : kept;
    batch(() => {
      this.#reached.value = destination;
      this.frame.value = frame;
      this.selection.value = reveal ?? followed;
      this.focus.value = reveal ?? (step > 0 ? 'change' : 'start');
    });
  }

  async describe(): Promise<void> {
    const frame = this.frame.value;
    const selection = this.selection.value;
    if (!frame) return;
    const { step, subgraph, mode } = frame;
    // Only a step has a model before it. Inference's two panes show the same one.
    const isBefore = mode === 'step' && selection?.side === 'before';
    const details = await this.api.details({ step, subgraph, mode }, subjectOf(selection), isBefore);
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
