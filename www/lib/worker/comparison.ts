// What the worker does with two models that are compared.
import { modelsIn, OpenComparison, OpenModel, type Subject } from '../../wasm/fuselens';
import { layerMethods } from './layers';
import { linkSideFiles } from './sideFiles';

export type ComparisonMethods = ReturnType<typeof comparisonMethods>;

export function comparisonMethods() {
  const waiting: OpenModel[] = [];
  let comparison: OpenComparison;

  return {
    ...layerMethods((subgraph: number) => comparison.layers(subgraph)),

    /**
     * Adds model A, and at the next call model B, which by default is the one of A's name. Gives its origin, and the
     * names of the side files that it took.
     */
    add(file: Blob, name: string | undefined, others: readonly File[]) {
      const first = waiting[0]?.origin().name;
      const model = new OpenModel(
        file,
        name ?? (first ? modelsIn(file).find((own) => own === first) : undefined),
      );
      waiting.push(model);
      return { origin: model.origin(), taken: linkSideFiles(model, others).taken };
    },

    start() {
      const [a, b] = waiting.splice(0);
      comparison = new OpenComparison(a, b);
      return comparison.view();
    },

    /** Compares all else that two containers hold. */
    bundles() {
      return comparison.bundles();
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
}
