import { signal } from '@preact/signals';
import type { Kept } from '../graph/paint/veil';
import type { TensorSummary } from '../wasm/fuselens';

export type End = 'from' | 'to';

/** Its name is kept, since a step may remove the tensor. */
export type Chosen = Pick<TensorSummary, 'id' | 'name'>;

export interface Ends {
  subgraph: number;
  from: readonly Chosen[];
  to: readonly Chosen[];
}

/** Where the user wants to cut the model. */
export class CutChoice {
  readonly ends = signal<Ends | null>(null);
  /** Those that a step had made, before the steps changed. */
  readonly forgotten = signal<readonly Chosen[]>([]);
  /** What the graph leaves unveiled while the Cut tab is open. */
  readonly kept = signal<(Kept & { subgraph: number }) | null>(null);

  has(subgraph: number, end: End, id: number): boolean {
    const ends = this.ends.value;
    return ends?.subgraph === subgraph && ends[end].some((tensor) => tensor.id === id);
  }

  /** Leaves the file's own, of which each subgraph has so many. */
  forgetMadeTensors(counts: readonly { tensors: number }[]): void {
    const old = this.ends.peek();
    if (!old) return;
    const isMade = ({ id }: Chosen): boolean => id >= counts[old.subgraph].tensors;
    const made = [...old.from, ...old.to].filter(isMade);
    if (made.length === 0) return;
    const [from, to] = [old.from, old.to].map((tensors) => tensors.filter((tensor) => !isMade(tensor)));
    this.ends.value = from.length + to.length > 0 ? { ...old, from, to } : null;
    this.forgotten.value = made;
  }

  /** A cut lies in one subgraph, so a tensor of another starts a new one. */
  toggle(subgraph: number, end: End, { id, name }: Chosen): void {
    const old = this.ends.value?.subgraph === subgraph ? this.ends.value : { subgraph, from: [], to: [] };
    this.forgotten.value = [];
    const others = old[end].filter((tensor) => tensor.id !== id);
    const ends = { ...old, [end]: this.has(subgraph, end, id) ? others : [...others, { id, name }] };
    this.ends.value = ends.from.length + ends.to.length > 0 ? ends : null;
  }
}
