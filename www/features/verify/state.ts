import { batch, signal } from '@preact/signals';
import { entrySubgraph, feedsOf } from '../../state/feeds';
import { perSession } from '../../state/perSession';
import { isSameVersion, shownVersion } from '../../state/replica';
import type { Session } from '../../state/session';
import type { Findings } from './outcome';
import { type Request, verify } from './verify';

/** A model's latest verification. It goes on while another view is shown. */
class Verifier {
  /** What is being done. Null before a verification and after it. */
  readonly activity = signal<string | null>(null);
  readonly findings = signal<Findings | null>(null);
  /** Why the verification could not be finished. */
  readonly failure = signal<string | null>(null);
  readonly #asked = signal<(Request & { feeding: string }) | null>(null);
  #lifetime?: AbortController;

  constructor(private readonly session: Session) {}

  /** Whether the step or the inputs have changed since. */
  get isStale(): boolean {
    const [asked, shown] = [this.#asked.value, shownVersion(this.session)];
    return !!asked && (!shown || !isSameVersion(asked.version, shown) || asked.feeding !== this.#feeding());
  }

  async start(): Promise<void> {
    const { session } = this;
    const version = shownVersion(session);
    if (!version) return;
    this.cancel();
    const own = new AbortController();
    const lifetime = AbortSignal.any([own.signal, session.closed]);
    const request = { version, subgraph: entrySubgraph(session), files: feedsOf(session).ofSample() };
    const show = (activity: string | null, findings?: Findings): void =>
      batch(() => {
        if (lifetime.aborted) return;
        this.activity.value = activity;
        this.findings.value = findings ?? null;
      });
    this.#lifetime = own;
    this.#asked.value = { ...request, feeding: this.#feeding() };
    this.failure.value = null;
    try {
      show(null, await verify(session, request, lifetime, show));
    } catch (error) {
      if (lifetime.aborted) return;
      this.failure.value = error instanceof Error ? error.message : String(error);
      this.activity.value = null;
    } finally {
      own.abort();
    }
  }

  /** What has been found so far stays. */
  cancel(): void {
    this.#lifetime?.abort();
    this.activity.value = null;
  }

  #feeding(): string {
    const { revision, sample } = feedsOf(this.session);
    return [entrySubgraph(this.session), revision.value, sample.value].join();
  }
}

export const verifierOf = perSession((session) => new Verifier(session));
