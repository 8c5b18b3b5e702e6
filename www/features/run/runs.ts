import { batch, effect, type Signal, signal, untracked } from '@preact/signals';
import { type FedInput, type FeedFile, isRefusal, type RunReport } from '../../lib';
import { entrySubgraph, type Feeds, feedsOf } from '../../state/feeds';
import { perSession } from '../../state/perSession';
import { isSameVersion, Replica, shownVersion, type Version } from '../../state/replica';
import { whyItEnded } from '../../state/runEnding';
import type { Session } from '../../state/session';
import { mapAxes } from '../../views/values/axes';
import { ViewerChoices } from '../../views/values/choices';
import type { Holder } from '../../views/values/source';
import { marksOf } from './findings';
import { type Result, resultOf } from './result';

interface Worker {
  version: Version;
  replica: Promise<Replica>;
  lifetime: AbortController;
}

/** Which files and choices a run was given. */
interface Given {
  feeds: Feeds;
  revision: number;
  sample: number;
}

const NEVER = new Promise<never>(() => {});

/** The runs of one open model. Each replaces the one before. */
class Runs {
  readonly result: Signal<Result | null>;
  /** The share of the operators that have run. Null unless a run is under way. */
  readonly progress = signal<number | null>(null);
  /** What became of the files in the latest run. */
  readonly fed = signal<{ feeds: Feeds; inputs: FedInput[] } | null>(null);
  /** Why the latest run has no result. */
  readonly ending = signal<'cancelled' | { title: string; cause: string } | null>(null);
  /** The tensor that the viewer shows. */
  readonly tensor = signal<number | null>(null);
  readonly viewer = new ViewerChoices(mapAxes, true);
  /** A run waits while the picture catches up with a change, since it is of the model that is shown. */
  readonly #isWanted = signal(false);
  #worker: Worker | undefined;
  #given: Given | undefined;
  /** Counts the runs. Whatever an earlier one still reports is dropped. */
  #turn = 0;

  constructor(private readonly session: Session) {
    this.result = resultOf(session);
    const disposers = [
      effect(() => {
        const version = this.#isWanted.value && shownVersion(session);
        if (version) untracked(() => void this.#run(version));
      }),
      effect(() => {
        session.marks.value = marksOf(session, this.result.value);
      }),
    ];
    for (const dispose of disposers) session.closed.addEventListener('abort', dispose);
  }

  start(): void {
    if (this.progress.value !== null) this.#endWorker();
    this.#turn++;
    batch(() => {
      this.progress.value = 0;
      this.ending.value = null;
      this.#isWanted.value = true;
    });
  }

  /** Starts a run if the user has changed the inputs since the last. */
  follow(feeds: Feeds): void {
    const given = this.#given?.feeds === feeds ? this.#given : { revision: 0, sample: 0 };
    if (given.revision !== feeds.revision.value || given.sample !== feeds.sample.value) this.start();
  }

  cancel(): void {
    this.#endWorker();
    this.#giveUp('cancelled');
  }

  async #run(version: Version): Promise<void> {
    const [turn, subgraph, feeds] = [this.#turn, entrySubgraph(this.session), feedsOf(this.session)];
    const files = feeds.ofSample();
    this.#given = { feeds, revision: feeds.revision.value, sample: feeds.sample.value };
    this.#isWanted.value = false;
    try {
      const replica = await this.#replicaOf(version);
      this.fed.value = this.fed.value?.feeds === feeds ? this.fed.value : null;
      const { inputs, operators } = await replica.until(replica.api.beginRun(replica.span, subgraph, files));
      this.fed.value = { feeds, inputs };
      for (;;) {
        const { done, milliseconds, report } = await replica.until(replica.api.advanceRun());
        if (report) {
          const holder = this.#holder(replica, turn);
          this.#finish(report, { version, subgraph, holder, milliseconds, operators: done });
          return;
        }
        this.progress.value = done / operators;
      }
    } catch (error) {
      if (turn !== this.#turn || this.session.closed.aborted) return;
      this.fed.value = null;
      this.#fail(error, files);
    }
  }

  /** A worker that has run this version before has its weights packed already. */
  #replicaOf(version: Version): Promise<Replica> {
    if (this.#worker && !isSameVersion(this.#worker.version, version)) this.#endWorker();
    const lifetime = new AbortController();
    this.#worker ??= { version, lifetime, replica: Replica.open(this.session, version, lifetime.signal) };
    return this.#worker.replica;
  }

  #finish(report: RunReport, rest: Omit<Result, 'report' | 'measures' | 'findings'>): void {
    const measures = new Map(report.tensors.map(({ tensor, measure }) => [tensor, measure]));
    const findings = new Map(report.findings.map((finding) => [finding.tensor, finding]));
    batch(() => {
      this.result.value = { ...rest, report, measures, findings };
      this.progress.value = null;
    });
  }

  /** As with the session's queries, one that is overtaken is never sent and never settles. */
  #holder(replica: Replica, turn: number): Holder {
    const ask: Holder['queries']['ask'] = (name, args, abortSignal) => {
      if (abortSignal?.aborted || turn !== this.#turn) return NEVER;
      return replica.ask(name, args).catch((error) => {
        if (isRefusal(error)) throw error;
        if (turn === this.#turn && !this.session.closed.aborted) this.#fail(error);
        return NEVER;
      });
    };
    return { queries: { ask }, revision: turn, step: replica.version.step };
  }

  #fail(error: unknown, files: readonly FeedFile[] = []): void {
    const { isOfFile, ...ending } = whyItEnded(error, files, 'The model was not run');
    if (!isOfFile) this.#endWorker();
    this.#giveUp(ending);
  }

  #giveUp(ending: Runs['ending']['value']): void {
    this.#turn++;
    batch(() => {
      this.#isWanted.value = false;
      this.progress.value = null;
      this.result.value = null;
      this.ending.value = ending;
    });
  }

  #endWorker(): void {
    this.#worker?.lifetime.abort();
    this.#worker = undefined;
  }
}

export type { Runs };
export const runsOf = perSession((session) => new Runs(session));
