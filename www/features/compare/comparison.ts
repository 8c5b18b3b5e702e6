import { batch, computed, signal } from '@preact/signals';
import type { Focus, Selection, Side } from '../../canvas/selection';
import {
  type BundleDiff,
  type ComparedScene,
  type ComparisonApi,
  type ComparisonView,
  type Details,
  type Difference,
  isRefusal,
  type ModelPair,
  type Origin,
} from '../../lib';
import { comparisonState, type ModelFile } from '../../state/comparison';
import { takeCore } from '../../state/cores';
import { subjectOf } from '../../state/groups';
import { FileLayers } from './layers/ofFiles';

/** An operator or a tensor, by its number in the file of one side. */
export interface ModelItem {
  side: Side;
  subgraph: number;
  kind: Selection['kind'];
  id: number;
}

export const INDEX = { before: 0, after: 1 } as const;

/** By A's file and then B's, so that turning to another pair of their models does not compare them all again. */
const comparedBundles = new WeakMap<Blob, WeakMap<Blob, BundleDiff>>();

/** Where a difference shows on a side, if it does. */
function itemOf(difference: Difference, side: Side): ModelItem | null {
  const place = side === 'before' ? difference.a : difference.b;
  if (!place || difference.part === 'subgraph') return null;
  const kind = difference.part === 'operator' ? 'node' : 'tensor';
  return { side, subgraph: place.subgraph, kind, id: place.index };
}

/** Two models in a worker of their own, and what the user is looking at. */
export class Comparison {
  readonly view = signal<ComparisonView | null>(null);
  readonly failure = signal<{ title: string; cause: string } | null>(null);
  /** Where in its file each model came from, for the models that have opened so far. */
  readonly origins = signal<readonly Origin[]>([]);
  /** All the models of two containers, once they have been compared. */
  readonly pairs = signal<ModelPair[] | null>(null);
  /** The scene that is drawn. `pair` is an index into `view.subgraphs`. */
  readonly frame = signal<(ComparedScene & { pair: number }) | null>(null);
  /** The selection has the scene's ids, and not those of either file. */
  readonly selection = signal<Selection | null>(null);
  readonly focus = signal<Focus>('start');
  readonly details = signal<Details | null>(null);
  /** An index into `differences`. */
  readonly chosen = signal<number | null>(null);
  /** The difference that the details describe: the chosen one, while the selection is on it or it has no place. */
  readonly described = signal<Difference | null>(null);
  readonly isDetailsOpen = signal(false);
  readonly differences = computed(() => this.view.value?.differences ?? []);
  readonly layers = new FileLayers();
  readonly #core = takeCore();
  /** This is set before `view` is. */
  api!: ComparisonApi;
  /** Counts the user's requests, so that only the answer to the latest is shown. */
  #request = 0;

  constructor(readonly files: readonly [ModelFile, ModelFile]) {
    this.#core.died.catch((error) => this.#fail(error));
    void this.#start();
  }

  close(): void {
    this.#core.stop();
    this.layers.measuring.cancel();
  }

  choose(index: number): void {
    const difference = this.differences.value[index];
    if (!difference) return;
    this.chosen.value = index;
    const side = difference.b ? 'after' : 'before';
    const place = difference.b ?? difference.a;
    const pair = place ? this.#pairOf(side, place.subgraph) : (this.frame.value?.pair ?? 0);
    this.#go(pair, itemOf(difference, side), true, difference);
  }

  move(by: number): void {
    this.choose((this.chosen.value ?? -1) + by);
  }

  showPair(pair: number): void {
    this.#go(pair, null, true);
  }

  showSubgraph(side: Side, subgraph: number): void {
    this.showPair(this.#pairOf(side, subgraph));
  }

  reveal(item: ModelItem): void {
    this.#go(this.#pairOf(item.side, item.subgraph), item, true);
  }

  /** Selects something without moving the camera. */
  select(selection: Selection | null): void {
    this.#go(this.frame.value?.pair ?? 0, selection && this.itemAt(selection), false);
  }

  /** The operator or tensor of one file that a selection stands for, if that file has it. */
  itemAt({ side, kind, id }: Selection): ModelItem | null {
    const frame = this.frame.value;
    const subgraph = frame && this.view.value?.subgraphs[frame.pair][INDEX[side]];
    if (!frame || typeof subgraph !== 'number') return null;
    if (side === 'before')
      return id < frame.counts[kind === 'node' ? 0 : 1] ? { side, subgraph, kind, id } : null;
    const own = frame[kind].indexOf(id);
    return own < 0 ? null : { side, subgraph, kind, id: own };
  }

  async #start(): Promise<void> {
    let title: string | undefined;
    try {
      this.api = (await this.#core.newComparison()).api;
      const unused = new Set(this.files[0].others?.map(({ name }) => name));
      for (const { name, blob, model, others = [] } of this.files) {
        title = `Cannot open ${name}`;
        const { origin, taken } = await this.api.add(blob, model, others);
        this.origins.value = [...this.origins.value, origin];
        for (const side of taken) unused.delete(side);
      }
      title = 'Cannot compare these models';
      const view = await this.api.start();
      for (const name of unused) view.not_compared.push(`${name}, since two models are compared at a time`);
      this.view.value = view;
      if (this.differences.value.some(({ part }) => part !== 'file')) this.choose(0);
      else this.showPair(0);
      await this.#compareBundles(view);
    } catch (error) {
      this.#fail(error, title);
    }
  }

  async #compareBundles(view: ComparisonView): Promise<void> {
    const [a, b] = this.files.map(({ blob }) => blob);
    let bundles = comparedBundles.get(a)?.get(b);
    if (!bundles) {
      // This may take as long as reading both files, so the graphs come first.
      await new Promise((resolve) => this.frame.subscribe((frame) => frame && resolve(frame)));
      bundles = await this.api.bundles();
    }
    if (!bundles) return;
    comparedBundles.set(a, new WeakMap([[b, bundles]]));
    this.pairs.value = bundles.models;
    this.view.value = {
      ...view,
      differences: view.differences.concat(bundles.others ?? []),
      not_compared: view.not_compared.concat(bundles.not_compared),
    };
  }

  #pairOf(side: Side, subgraph: number): number {
    return this.view.value?.subgraphs.findIndex((pair) => pair[INDEX[side]] === subgraph) ?? 0;
  }

  #go(pair: number, item: ModelItem | null, movesCamera: boolean, difference?: Difference): void {
    const request = ++this.#request;
    const show = async (): Promise<void> => {
      const old = this.frame.value;
      const frame = old?.pair === pair ? old : { ...(await this.api.scene(pair)), pair };
      const details = item && (await this.api.details(item.side === 'after', item.subgraph, subjectOf(item)));
      if (request !== this.#request) return;
      const selection = item && {
        kind: item.kind,
        side: item.side,
        id: item.side === 'after' ? frame[item.kind][item.id] : item.id,
      };
      const found = difference || !item ? -1 : this.#differenceAt(item);
      batch(() => {
        this.frame.value = frame;
        this.selection.value = selection;
        this.details.value = details ?? null;
        this.described.value = difference ?? this.differences.value[found] ?? null;
        if (found >= 0) this.chosen.value = found;
        if (frame !== old || (movesCamera && selection)) this.focus.value = selection ?? 'start';
      });
    };
    show().catch((error) => this.#fail(error));
  }

  #differenceAt({ side, subgraph, kind, id }: ModelItem): number {
    return this.differences.value.findIndex((difference) => {
      const item = itemOf(difference, side);
      return item?.id === id && item.kind === kind && item.subgraph === subgraph;
    });
  }

  #fail(error: unknown, title?: string): void {
    const cause = error instanceof Error ? error.message : String(error);
    this.failure.value = { title: (isRefusal(error) && title) || 'Fuselens stopped while comparing', cause };
    comparisonState.value = 'failed';
  }
}
