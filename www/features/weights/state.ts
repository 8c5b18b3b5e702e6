// The Weights tab's choices, which last while the tab is closed.

import { type Signal, signal } from '@preact/signals';
import type { Constant } from '../../lib';
import { perSession } from '../../state/perSession';
import { type Axes, defaultAxes } from './axes';

/** How one constant is looked at. */
export interface Viewpoint {
  axes: Signal<Axes>;
  /** An index on every axis. It chooses both the plane that the grid shows and a cell in it. */
  cursor: Signal<number[]>;
  /** What an export takes, as `Part.key` names it. */
  part: Signal<string>;
}

class Choices {
  readonly constant = signal<{ subgraph: number; index: number } | null>(null);
  readonly isDequantizing = signal(false);
  readonly #viewpoints = new Map<string, Viewpoint>();

  viewpointOf(subgraph: number, { index, shape }: Constant): Viewpoint {
    const key = `${subgraph} ${index} ${shape}`;
    const viewpoint = this.#viewpoints.get(key) ?? {
      axes: signal(defaultAxes(shape)),
      cursor: signal(shape.map(() => 0)),
      part: signal('whole'),
    };
    this.#viewpoints.set(key, viewpoint);
    return viewpoint;
  }
}

export const choicesFor = perSession(() => new Choices());
