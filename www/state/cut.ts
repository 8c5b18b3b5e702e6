import { computed, signal } from '@preact/signals';
import type { TensorSummary } from '../lib';
import { perSession } from './perSession';

export type End = 'from' | 'to';

/** A tensor at which a cut starts or ends. Its name is kept here, since a step may remove the tensor. */
export type Chosen = Pick<TensorSummary, 'id' | 'name'>;

export interface Ends {
  subgraph: number;
  from: readonly Chosen[];
  to: readonly Chosen[];
}

/** Where the user wants to cut the model. */
class CutChoice {
  /** A cut lies in one subgraph, so each subgraph has its own. The cut that was edited last comes first. */
  readonly #cuts = signal<readonly Ends[]>([]);
  readonly ends = computed((): Ends | null => this.#cuts.value[0] ?? null);
  readonly others = computed(() => this.#cuts.value.slice(1));
  /** Chosen tensors that were dropped, because a step had made them and the steps then changed. */
  readonly forgotten = signal<readonly Chosen[]>([]);

  has(subgraph: number, end: End, id: number): boolean {
    return this.#of(subgraph)[end].some((tensor) => tensor.id === id);
  }

  /** Drops the chosen tensors that a step made. Their ids lie past each subgraph's count of tensors in the file. */
  forgetMadeTensors(counts: readonly { tensors: number }[]): void {
    const made: Chosen[] = [];
    const cuts = this.#cuts.peek().map(({ subgraph, from, to }) => {
      const isOwn = ({ id }: Chosen): boolean => id < counts[subgraph].tensors;
      made.push(...[...from, ...to].filter((tensor) => !isOwn(tensor)));
      return { subgraph, from: from.filter(isOwn), to: to.filter(isOwn) };
    });
    if (made.length === 0) return;
    this.#cuts.value = cuts.filter(hasPoints);
    this.forgotten.value = made;
  }

  toggle(subgraph: number, end: End, { id, name }: Chosen): void {
    const old = this.#of(subgraph);
    const others = old[end].filter((tensor) => tensor.id !== id);
    this.choose({ ...old, [end]: this.has(subgraph, end, id) ? others : [...others, { id, name }] });
  }

  /** Replaces the cut of that subgraph, and shows it. */
  choose(ends: Ends): void {
    this.forgotten.value = [];
    const others = this.#cuts.value.filter(({ subgraph }) => subgraph !== ends.subgraph);
    this.#cuts.value = [ends, ...others].filter(hasPoints);
  }

  #of(subgraph: number): Ends {
    return this.#cuts.value.find((ends) => ends.subgraph === subgraph) ?? { subgraph, from: [], to: [] };
  }
}

export const cutOf = perSession(({ settings, search, summary }) => {
  const cut = new CutChoice();
  for (const cause of [settings, search]) cause.subscribe(() => cut.forgetMadeTensors(summary.subgraphs));
  return cut;
});

function hasPoints({ from, to }: Ends): boolean {
  return from.length + to.length > 0;
}
