import { signal } from '@preact/signals';
import type { Selection } from '../canvas/selection';
import type { Folding, Scene, Subject } from '../lib';

/** A larger subgraph is folded while stepping, since laying out all of its operators would make each step lag. */
export const MAX_UNFOLDED_IN_STEPS = 2000;

const ALL_CLOSED: Folding = { opened: [], closed: [], revealed: [] };

/** Whether the graph is folded into groups, and which of them the user has opened. */
export class Groups {
  /** Which groups are open and closed, or null while the graph is not folded. */
  readonly folding = signal<Folding | null>(null);
  #hasUserChosen = false;

  setFolded(isFolded: boolean): void {
    this.#hasUserChosen = true;
    this.folding.value = isFolded ? ALL_CLOSED : null;
  }

  /**
   * Updates the folding for a new view. Only the groups that the user opened stay open, and only in the same
   * subgraph.
   */
  arrive(isSameSubgraph: boolean, steppedOperators: number): void {
    const folding = this.folding.value;
    if (folding) this.folding.value = { ...ALL_CLOSED, opened: isSameSubgraph ? folding.opened : [] };
    else if (steppedOperators > MAX_UNFOLDED_IN_STEPS && !this.#hasUserChosen)
      this.folding.value = ALL_CLOSED;
  }

  open(group: number): void {
    this.#change(({ opened, closed }) => ({
      opened: [...opened, group],
      closed: closed.filter((id) => id !== group),
    }));
  }

  /** Closes a group, and the groups inside it. */
  close(group: number, { bandIds, bandDepths }: Scene): void {
    const band = bandIds.indexOf(group);
    const next = bandDepths.findIndex((depth, at) => at > band && depth <= bandDepths[band]);
    const inside = bandIds.subarray(band, next < 0 ? undefined : next);
    this.#change(({ opened, closed }) => ({
      opened: opened.filter((id) => !inside.includes(id)),
      closed: [...closed, group],
    }));
  }

  reveal({ kind, id, blocker }: Selection): void {
    const subjects = [{ kind, id }, ...(blocker ? [blocker] : [])].map(subjectOf);
    this.#change(({ revealed }) => ({ closed: [], revealed: [...revealed, ...subjects] }));
  }

  #change(change: (folding: Folding) => Partial<Folding>): void {
    const folding = this.folding.value;
    if (folding) this.folding.value = { ...folding, ...change(folding) };
  }
}

export function subjectOf({ kind, id }: Pick<Selection, 'kind' | 'id'>): Subject {
  return kind === 'node' ? { node: id } : { tensor: id };
}
