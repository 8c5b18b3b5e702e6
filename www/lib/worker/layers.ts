// Compares the layers of two models, in time slices. It belongs in a worker of its own, since an operator cannot be
// interrupted.
import type { Remote } from 'comlink';
import type { OpenLayers } from '../../wasm/fuselens';
import { type FeedFile, withFeeds } from './feeds';
import { TimeSlicer } from './timeSlice';

/** What follows `beginLayers`, for a model at a step and for two files alike. */
export type LayersApi = Remote<Omit<ReturnType<typeof layerMethods>, 'beginLayers'>>;

export function layerMethods<Arguments extends unknown[]>(open: (...args: Arguments) => OpenLayers) {
  const slicer = new TimeSlicer();
  let layers: OpenLayers;

  return {
    beginLayers(...args: Arguments) {
      layers?.free();
      layers = open(...args);
    },

    /** Begins with the next sample, and says what the first model's inputs are. */
    beginSample(files: readonly FeedFile[]) {
      return withFeeds(files, (feeds) => layers.begin(feeds));
    },

    /** Runs for one time slice. Gives how far the sample has come, from 0 to 1, or nothing once it is done. */
    async advanceLayers(): Promise<number | undefined> {
      let share: number | undefined;
      await slicer.run(() => {
        share = layers.advance();
        return share !== undefined;
      });
      return share;
    },

    /** The errors over all samples so far. */
    layerErrors() {
      return layers.report();
    },
  };
}
