// The worker's part in a comparison.
import { linkSideFiles } from '../core/sideFiles';
import { OpenComparison, OpenModel, type Subject } from '../wasm/fuselens';

const waiting: OpenModel[] = [];
let comparison: OpenComparison;

export const comparing = {
  /** A, and then B. Gives the names of the side files that it took. */
  add(file: Blob, others: readonly File[]) {
    const model = new OpenModel(file);
    waiting.push(model);
    return linkSideFiles(model, others).taken;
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
