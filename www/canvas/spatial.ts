import type { Bounds } from './bounds';

const RUN = 32;

/**
 * Finds the items in an area. Items that follow each other in a scene lie close together, so one box around
 * each run of them prunes well, and building takes a single pass with no sorting.
 */
export class SpatialIndex {
  readonly count: number;
  /** `left, top, right, bottom` for each item, and for each run. */
  readonly #items: Int32Array;
  readonly #runs: Int32Array;

  private constructor(items: Int32Array) {
    this.count = items.length / 4;
    this.#items = items;
    const runs = new Int32Array(4 * Math.ceil(this.count / RUN));
    for (let run = 0; run < runs.length; run += 4) {
      const [first, end] = [run * RUN, Math.min((run + 4) * RUN, items.length)];
      let [left, top, right, bottom] = [items[first], items[first + 1], items[first + 2], items[first + 3]];
      for (let at = first + 4; at < end; at += 4) {
        if (items[at] < left) left = items[at];
        if (items[at + 1] < top) top = items[at + 1];
        if (items[at + 2] > right) right = items[at + 2];
        if (items[at + 3] > bottom) bottom = items[at + 3];
      }
      runs.set([left, top, right, bottom], run);
    }
    this.#runs = runs;
  }

  static ofBoxes(boxes: Int32Array): SpatialIndex {
    const items = boxes.slice();
    for (let at = 0; at < items.length; at += 4) {
      items[at + 2] += items[at];
      items[at + 3] += items[at + 1];
    }
    return new SpatialIndex(items);
  }

  static ofCurves(curves: Int32Array): SpatialIndex {
    const items = new Int32Array((curves.length / 6) * 4);
    for (let from = 0, at = 0; from < curves.length; from += 6, at += 4) {
      items[at] = Math.min(curves[from], curves[from + 4]);
      items[at + 1] = Math.min(curves[from + 1], curves[from + 2]);
      items[at + 2] = Math.max(curves[from], curves[from + 4]);
      items[at + 3] = Math.max(curves[from + 1], curves[from + 5]);
    }
    return new SpatialIndex(items);
  }

  bounds(item: number): Bounds {
    const [items, at] = [this.#items, 4 * item];
    return { left: items[at], top: items[at + 1], right: items[at + 2], bottom: items[at + 3] };
  }

  search(area: Bounds, leastHeight = 0): number[] {
    const items = this.#items;
    const found: number[] = [];
    for (let first = 0; first < this.count; first += RUN) {
      if (!meets(this.#runs, first / RUN, area)) continue;
      const end = Math.min(first + RUN, this.count);
      for (let item = first; item < end; item++) {
        if (items[4 * item + 3] - items[4 * item + 1] >= leastHeight && meets(items, item, area))
          found.push(item);
      }
    }
    return found;
  }

  /** Like `search`, but returns only one of the items shorter than `grain` that share a grid cell of that height. */
  sample(area: Bounds, grain: number, grainWidth: number): number[] {
    const items = this.#items;
    const rows = Math.ceil((area.bottom - area.top) / grain) + 2;
    const columns = Math.ceil((area.right - area.left) / grainWidth) + 1;
    const isFilled = new Uint8Array(rows * columns);
    const found: number[] = [];
    for (let first = 0; first < this.count; first += RUN) {
      if (!meets(this.#runs, first / RUN, area)) continue;
      const end = Math.min(first + RUN, this.count);
      for (let item = first, at = 4 * first; item < end; item++, at += 4) {
        if (!meets(items, item, area)) continue;
        if (items[at + 3] - items[at + 1] < grain) {
          const row = Math.floor((items[at + 3] - area.top) / grain);
          const cell = row * columns + Math.floor(Math.max(items[at] - area.left, 0) / grainWidth);
          if (isFilled[cell]) continue;
          isFilled[cell] = 1;
        }
        found.push(item);
      }
    }
    return found;
  }
}

function meets(boxes: Int32Array, index: number, area: Bounds): boolean {
  const at = 4 * index;
  return (
    boxes[at + 1] <= area.bottom &&
    boxes[at + 3] >= area.top &&
    boxes[at] <= area.right &&
    boxes[at + 2] >= area.left
  );
}
