// The worker's part in a comparison.
import { linkSideFiles } from '../core/sideFiles';
import { OpenComparison, OpenModel, type Subject } from '../wasm/fuselens';

const waiting: OpenModel[] = [];
let comparison: OpenComparison;

export const comparing = {
  /** A, and then B. Gives where it was, and the names of the side files that it took. */
  add(file: Blob, name: string | undefined, others: readonly File[]) {
    const model = name === undefined ? new OpenModel(file) : OpenModel.within(file, name);
    waiting.push(model);
    return { origin: model.origin(), taken: linkSideFiles(model, others).taken };
  },

  start() {
    const [a, b] = waiting.splice(0);
    comparison = new OpenComparison(a, b);
    return comparison.view();
  },

  scene(pair: number) {
    return comparison.scene(pair);
  },

  find(isB: boolean, query: string) {
    return comparison.find(isB, query);
  },

  describeHits(isB: boolean, hits: Int32Array) {
    return comparison.describeHits(isB, hits);
  },

  details(isB: boolean, subgraph: number, subject: Subject) {
    return comparison.details(isB, subgraph, subject);
  },
};
