import { batch, computed, signal } from '@preact/signals';
import { type Blocked, withPass } from '../lib';
import { isDetailsOpen, sidebarList } from './panels';
import type { Session } from './session';

export interface SkippedStep {
  key: string;
  pass: string;
  summary: string;
  /** The one that it had when it was skipped. */
  number: number;
}

/** What the user does about single rewrites: skipping one, seeing why one was not made, and allowing it. */
export class Skips {
  readonly #everSkipped = signal<ReadonlyMap<string, SkippedStep>>(new Map());
  readonly skipped = computed(() =>
    this.session.settings.value.skipped.flatMap((key) => this.#everSkipped.value.get(key) ?? []),
  );

  constructor(private readonly session: Session) {}

  /** A view at the end stays there. Any other goes to that number, which the next step then has. */
  skip(number: number): void {
    const { search, settings, timeline } = this.session;
    const step = search.value.steps.value[number - 1];
    if (!step || settings.value.skipped.includes(step.key)) return;
    const { key, pass, summary } = step;
    batch(() => {
      this.#everSkipped.value = new Map(this.#everSkipped.value).set(key, { key, pass, summary, number });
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

  /** Shows the restored step, unless the view is at the end for another reason than that the step was skipped. */
  restore(keys: readonly string[]): void {
    const skipped = this.session.settings.value.skipped.filter((key) => !keys.includes(key));
    const { step, isSentToEnd, isKeptAtEnd } = this.session.timeline;
    const number = this.#everSkipped.value.get(keys[0])?.number || undefined;
    const staysAtEnd = isSentToEnd.value || (isKeptAtEnd.value && step.value !== number);
    this.session.change({ skipped }, staysAtEnd ? undefined : number);
  }

  /** Selects an operator of the final graph, and marks what is in the rewrite's way. */
  showBlocker({ subgraph, node, culprit }: Blocked, operator = node): void {
    isDetailsOpen.value = true;
    this.session.navigate((timeline) =>
      timeline.showInResult(subgraph, { kind: 'node', id: operator, side: 'after', blocker: culprit }),
    );
  }

  /** Changes the setting that blocks these rewrites alike, and goes to the final graph, where they were missing. */
  remedy(alike: readonly Blocked[]): void {
    const { session } = this;
    const [{ remedy }] = alike;
    if (!remedy) return;
    batch(() => {
      sidebarList.value = 'steps';
      session.display.selection.value = null;
      session.navigate((timeline) => timeline.goToEnd());
      switch (remedy.kind) {
        case 'fixed_size':
          return session.assumptions.askForFixedSize();
        case 'unskip':
          return this.restore(alike.flatMap(({ remedy }) => (remedy?.kind === 'unskip' ? remedy.value : [])));
        case 'target':
          session.change({ target: remedy.value });
          break;
        case 'pass':
          session.change({ passes: withPass(session.passes, session.settings.value.passes, remedy.value) });
      }
    });
  }
}
