import { batch, signal } from '@preact/signals';
import type { FedInput, FeedFile, LayerErrors, LayersApi } from '../../../lib';
import type { Feeds } from '../../../state/feeds';
import type { Version } from '../../../state/replica';
import { whyItEnded } from '../../../state/runEnding';

/** A worker that holds both models, and is ready for their inputs. */
export interface Prepared {
  api: LayersApi;
  /** Rejects if the worker ends before the call does. */
  until<Result>(call: Promise<Result>): Promise<Result>;
}

export interface Job {
  feeds: Feeds;
  /** The step that is compared with the original. Absent for two files. */
  version?: Version;
  /** The worker lives until `lifetime` aborts. */
  prepare(lifetime: AbortSignal): Promise<Prepared>;
}

export interface Measured {
  errors: LayerErrors;
  job: Job;
  /** The feeds' revision, and their number of samples. */
  revision: number;
  samples: number;
  /** What became of the files of the first sample. */
  fed: FedInput[];
}

/** Runs two models in a worker of its own. Each job replaces the one before. */
export class Measuring {
  /** It grows with each sample, and outlasts a Cancel. */
  readonly result = signal<Measured | null>(null);
  /** From 0 to 1. Null unless a job is under way. */
  readonly progress = signal<number | null>(null);
  /** Why the latest job did not reach its end. */
  readonly ending = signal<'cancelled' | { title: string; cause: string } | null>(null);
  #lifetime: AbortController | undefined;

  /** `onResult` is called when a job has measured its first sample. */
  constructor(private readonly onResult: () => void) {}

  start(job: Job): void {
    this.#lifetime?.abort();
    const lifetime = new AbortController();
    this.#lifetime = lifetime;
    batch(() => {
      this.progress.value = 0;
      this.ending.value = null;
    });
    const { feeds } = job;
    const files = Array.from({ length: feeds.sampleCount.value }, (_, sample) => feeds.ofSample(sample));
    this.#run(job, files, lifetime.signal).then(
      () => lifetime.signal.aborted || this.#end(null),
      (error) =>
        lifetime.signal.aborted || this.#end(whyItEnded(error, files.flat(), 'The layers were not compared')),
    );
  }

  cancel(): void {
    this.#end('cancelled');
  }

  /** `files` is by sample. */
  async #run(job: Job, files: FeedFile[][], lifetime: AbortSignal): Promise<void> {
    const [revision, samples] = [job.feeds.revision.value, files.length];
    const { api, until } = await job.prepare(lifetime);
    let fed: FedInput[] | undefined;
    for (const [sample, own] of files.entries()) {
      const inputs = await until(api.beginSample(own));
      fed ??= inputs;
      for (let share: number | undefined = 0; share !== undefined; share = await until(api.advanceLayers()))
        this.progress.value = (sample + share) / samples;
      this.result.value = { errors: await until(api.layerErrors()), job, revision, samples, fed };
      if (sample === 0) this.onResult();
    }
  }

  #end(ending: Measuring['ending']['value']): void {
    this.#lifetime?.abort();
    batch(() => {
      this.progress.value = null;
      this.ending.value = ending;
    });
  }
}
