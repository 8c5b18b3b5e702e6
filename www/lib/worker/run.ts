// A model's run, in time slices. It belongs in a worker of its own, since an operator cannot be interrupted.
import type { OpenModel, StepSpan } from '../../wasm/fuselens';
import { type FeedFile, withFeeds } from './feeds';
import type { TimeSlicer } from './timeSlice';

export function runMethods(model: OpenModel, slicer: TimeSlicer) {
  let [done, milliseconds] = [0, 0];

  return {
    /** Begins a run in place of any earlier one, and says what its inputs are. Those without a file get seeded values. */
    beginRun(span: StepSpan, subgraph: number, files: readonly FeedFile[]) {
      [done, milliseconds] = [0, 0];
      return withFeeds(files, (feeds) => model.beginRun(subgraph, feeds, span));
    },

    /** Prepares the original and the step for LiteRT.js. The rest of a verification is queries. */
    beginVerification(span: StepSpan, subgraph: number, files: readonly FeedFile[]) {
      return withFeeds(files, (feeds) => model.beginVerification(subgraph, feeds, span));
    },

    /** Runs for one time slice. The time is that of the operators alone, and the report comes at the end. */
    async advanceRun() {
      let goesOn = true;
      await slicer.run(() => {
        const start = performance.now();
        goesOn = model.stepRun();
        milliseconds += performance.now() - start;
        model.recordRun();
        done += Number(goesOn);
        return goesOn;
      });
      return { done, milliseconds, report: goesOn ? null : model.runReport() };
    },
  };
}
