import { batch, computed, signal } from '@preact/signals';
import type { Session } from './session';

export interface SkippedStep {
  key: string;
  pass: string;
  summary: string;
  /** The number that the step had when it was skipped, not counting the steps of edits. */
  number: number;
}

/** The steps that the user has left out. */
export class Skips {
  readonly #everSkipped = signal<ReadonlyMap<string, SkippedStep>>(new Map());
  readonly skipped = computed(() =>
    this.session.settings.value.skipped.flatMap((key) => this.#everSkipped.value.get(key) ?? []),
  );

  constructor(private readonly session: Session) {}

  /** Skips a step. A view at the end stays there, and any other goes to the step that takes over this number. */
  skip(number: number): void {
    const { search, settings, timeline } = this.session;
    const step = search.value.steps.value[number - 1];
    if (!step || step.edit !== undefined || settings.value.skipped.includes(step.key)) return;
    const { key, pass, summary } = step;
    const skipped = { key, pass, summary, number: number - search.value.start };
    batch(() => {
      this.#everSkipped.value = new Map(this.#everSkipped.value).set(key, skipped);
      this.session.change(
        { skipped: [...settings.value.skipped, key] },
        timeline.isKeptAtEnd.value ? undefined : number,
      );
    });
  }

  /** Lists steps that a link skips, of which only the keys are known. */
  adopt(keys: readonly string[]): void {
    const summary = 'The link leaves this step out.';
    this.#everSkipped.value = new Map(
      keys.map((key) => [key, { key, pass: key.split(' ')[0], summary, number: 0 }]),
    );
  }

  /** Brings skipped steps back, and goes to the first. A view that the user sent to the end stays there. */
  restore(keys: readonly string[]): void {
    const skipped = this.session.settings.value.skipped.filter((key) => !keys.includes(key));
    const { step, isSentToEnd, isKeptAtEnd } = this.session.timeline;
    const own = this.#everSkipped.value.get(keys[0])?.number;
    const number = own ? own + this.session.search.value.start : undefined;
    const staysAtEnd = isSentToEnd.value || (isKeptAtEnd.value && step.value !== number);
    this.session.change({ skipped }, staysAtEnd ? undefined : number);
  }
}
