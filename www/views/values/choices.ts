import { type Signal, signal } from '@preact/signals';
import type { Constant } from '../../lib';
import type { Axes } from './axes';

/** How one tensor is looked at. */
export interface Viewpoint {
  axes: Signal<Axes>;
  /** An index on every axis. It chooses both the plane that the grid shows and a cell in it. */
  cursor: Signal<number[]>;
  /** What an export takes, as `Part.key` names it. */
  part: Signal<string>;
}

/** What the user has chosen in one viewer. It lasts while the viewer is closed. */
export class ViewerChoices {
  readonly isDequantizing: Signal<boolean>;
  readonly showsPictures: Signal<boolean>;
  readonly #viewpoints = new Map<string, Viewpoint>();

  /** What a run computed is first shown as real values and as pictures, and a constant as it is stored. */
  constructor(
    private readonly firstAxes: (shape: number[]) => Axes,
    areComputed: boolean,
  ) {
    this.isDequantizing = signal(areComputed);
    this.showsPictures = signal(areComputed);
  }

  viewpointOf(subgraph: number, { index, shape }: Constant): Viewpoint {
    const key = `${subgraph} ${index} ${shape}`;
    const viewpoint = this.#viewpoints.get(key) ?? {
      axes: signal(this.firstAxes(shape)),
      cursor: signal(shape.map(() => 0)),
      part: signal('whole'),
    };
    this.#viewpoints.set(key, viewpoint);
    return viewpoint;
  }
}
