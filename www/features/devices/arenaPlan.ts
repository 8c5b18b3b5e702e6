import type { Arena, ArenaBuffer } from '../../lib';
import type { Place } from './places';

/** The buffers of an arena's head, for finding them by time, by offset and by their place on the graph. */
export class ArenaPlan {
  readonly buffers: readonly ArenaBuffer[];
  readonly bytes: number;
  /** Moment 0 is before the first operator. */
  readonly lastMoment: number;
  /** The operator that runs at each moment. */
  readonly #operators = new Map<number, Place>();

  constructor({ buffers, head_bytes }: Arena) {
    this.buffers = buffers.filter(({ bytes }) => bytes > 0);
    this.bytes = head_bytes;
    this.lastMoment = buffers.reduce((most, { last }) => Math.max(most, last), 0);
    for (const { subgraph, operator, first } of buffers) {
      if (operator !== undefined && first > 0)
        this.#operators.set(first, { subgraph, kind: 'node', id: operator });
    }
  }

  operatorAt(moment: number): Place | undefined {
    return this.#operators.get(moment);
  }

  /** From the lowest offset up. */
  aliveAt(moment: number): ArenaBuffer[] {
    const alive = this.buffers.filter(({ first, last }) => first <= moment && moment <= last);
    return alive.sort((a, b) => a.offset - b.offset);
  }

  /** The first moment at which most bytes are alive. */
  fullestMoment(): number {
    const changes = new Float64Array(this.lastMoment + 2);
    for (const { first, last, bytes } of this.buffers) {
      changes[first] += bytes;
      changes[last + 1] -= bytes;
    }
    let [alive, most, fullest] = [0, 0, 0];
    for (const [moment, change] of changes.entries()) {
      alive += change;
      if (alive > most) [most, fullest] = [alive, moment];
    }
    return fullest;
  }

  /** A tensor's buffer, or the first that an operator writes. */
  bufferOf({ subgraph, kind, id }: Place): ArenaBuffer | undefined {
    return this.buffers.find(
      (own) => own.subgraph === subgraph && (kind === 'node' ? own.operator : own.tensor) === id,
    );
  }
}

/** A scratch buffer is no tensor, so it stands with its operator. */
export function placeOfBuffer({ subgraph, tensor, operator }: ArenaBuffer): Place | undefined {
  if (tensor !== undefined) return { subgraph, kind: 'tensor', id: tensor };
  return operator === undefined ? undefined : { subgraph, kind: 'node', id: operator };
}
