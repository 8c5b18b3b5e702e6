// The worker's part in a comparison.
import { OpenComparison, OpenModel, type Subject } from '../wasm/fuselens';

const waiting: OpenModel[] = [];
let comparison: OpenComparison;

export const comparing = {
  /** A, and then B. */
  add(file: Blob) {
    waiting.push(new OpenModel(file));
  },

  start() {
    const [a, b] = waiting.splice(0);
    comparison = new OpenComparison(a, b);
    return comparison.view();
  },

  scene(pair: number) {
    return comparison.scene(pair);
  },

  details(isB: boolean, subgraph: number, subject: Subject) {
    return comparison.details(isB, subgraph, subject);
  },
};
