import { computed, signal } from '@preact/signals';
import type { Cut, ModelApi, QueryResult } from '../lib';
import type { Notice } from '../ui/Callout';
import { bundleName, cutLabel, stemAt } from '../ui/fileNames';
import { saveAs, saveNextAs } from '../ui/saveAs';
import { formatNumber, pluralize } from '../ui/text';
import type { Session } from './session';

type Form = 'model' | 'C array' | 'bundle';

/** A save, from the click until the browser has the file. */
export class Saving {
  /**
   * The save in progress. Its step is null until the timeline has found one, and then stays fixed wherever
   * the view goes.
   */
  readonly request = signal<{ step: number | null } | null>(null);
  readonly isBusy = computed(() => this.request.value !== null);
  #form: Form = 'model';
  #cut: Cut | null = null;
  #refusal: Notice | null = null;
  /** The changes that were waiting when a save was refused. They come too early to have cured it. */
  #refusedAmong: readonly unknown[] = [];

  constructor(
    private readonly api: ModelApi,
    private readonly session: Session,
  ) {}

  start(form: Form | Cut = 'model'): void {
    this.#cut = typeof form === 'string' ? null : form;
    this.#form = typeof form === 'string' ? form : 'model';
    const { settings, search, assumptions, timeline, edits } = this.session;
    assumptions.applyTyped((cause) => this.refuse(cause));
    for (const apply of [...edits.drafts]) apply();
    const isChanging = settings.value !== search.value.settings || assumptions.pending.value.length > 0;
    this.request.value = { step: isChanging ? null : timeline.step.value };
  }

  cancel(): void {
    this.request.value = null;
  }

  /** Clears the notice that a save was refused, since its reason may not hold after another size or edit. */
  withdrawRefusal(): void {
    const { notice, assumptions } = this.session;
    if (notice.value === this.#refusal && !this.#refusedAmong.includes(assumptions.pending.value[0]))
      notice.value = null;
  }

  /** Ends any save that waits for a size or an edit which was refused, since its file would lack that. */
  refuse(cause: string): void {
    if (this.request.value?.step !== null) return;
    this.cancel();
    this.#refusedAmong = this.session.assumptions.pending.value;
    this.#refusal = { tone: 'error', title: 'The model was not saved', lines: [cause] };
    this.session.notice.value = this.#refusal;
  }

  settleOn(step: number): void {
    this.request.value = { step };
  }

  /** Cancels a save whose step is already fixed, because the steps have changed and its number now means another. */
  abandon(): void {
    if ((this.request.value?.step ?? null) === null) return;
    this.cancel();
    const lines = ['The steps changed while they were being checked. Save again.'];
    this.session.notice.value = { tone: 'warning', title: 'The model was not saved', lines };
  }

  async write(step: number): Promise<void> {
    const { session } = this;
    const request = this.request.value;
    try {
      const { file, warnings } = await this.#fileAt(step);
      const header = this.#form === 'C array' ? await this.#headerAt(step) : undefined;
      if (this.request.value !== request) return;
      const name = this.#fileName(step);
      saveAs(file, name);
      if (header) saveNextAs(header.file, this.#headerName(step));
      if (!this.#cut) session.edits.noteSaved(step);
      const harms = this.#cut ? [] : session.search.value.harmsOf(1, step);
      const rest = await this.#stepsLeftOut(step);
      const lines = [...(rest ? [rest.line] : []), ...warnings, ...(header?.warnings ?? []), ...harms];
      const { start } = session.search.value;
      const title = `Saved ${name}${step < start ? ', but not with every edit' : ''}`;
      // Someone who saves at their last edit is likelier to want the bundle than the passes.
      const action =
        (step > 0 && step === start && this.#bundleOffer()) || (rest?.action ?? this.#bundleOffer());
      session.notice.value = lines.length > 0 ? { tone: 'warning', title, lines, action } : null;
    } catch (error) {
      session.report('The model was not saved', error);
      const notice = session.notice.value;
      if (notice && step < session.search.value.start)
        session.notice.value = { ...notice, action: this.#everyEdit() };
      this.#refusal = session.notice.value;
    } finally {
      if (this.request.value === request) this.cancel();
    }
  }

  /** Downloads TFLite Micro's operator resolver and arena size, as of the step that is drawn. */
  async saveMicroHeader(): Promise<void> {
    const { session } = this;
    try {
      const { file, warnings } = await session.queries.ask('microHeader', [session.stem]);
      const name = this.#headerName(session.display.frame.value?.step ?? 0);
      saveAs(file, name);
      if (warnings.length > 0)
        session.notice.value = { tone: 'warning', title: `Saved ${name}`, lines: warnings };
    } catch (error) {
      session.report('The header was not saved', error);
    }
  }

  #fileAt(step: number): ReturnType<ModelApi['save']> {
    if (this.#cut) return this.api.savePart(step, this.#cut);
    if (this.#form === 'bundle') return this.api.saveBundle(step);
    return this.api.save(step, this.#form === 'C array' ? this.session.stem : undefined);
  }

  /** For the notice that a model was saved without its bundle. */
  #bundleOffer(): Notice['action'] {
    const { origin, summary, search } = this.session;
    const fits = origin.bundle && search.value.settings.target === summary.format;
    if (!fits || this.#cut || this.#form !== 'model') return undefined;
    return { label: 'Save it in its bundle', run: () => this.start('bundle') };
  }

  /** The header that goes beside a C array for TFLite Micro. */
  async #headerAt(step: number): Promise<QueryResult<'microHeader'> | undefined> {
    const { device, stem } = this.session;
    if (device.value?.name !== 'micro') return undefined;
    return (await this.api.ask({ step, since: step }, 'microHeader', [stem])) as QueryResult<'microHeader'>;
  }

  #headerName(step: number): string {
    return `${stemAt(this.session.stem, step)}_resolver.h`;
  }

  /** `face.tflite` after 17 steps is `face.step17.tflite`. */
  #fileName(step: number): string {
    const { stem, sourceEnding, search, fileName, origin } = this.session;
    if (this.#form === 'bundle') return bundleName(fileName, origin, step);
    const ending = this.#form === 'C array' ? sourceEnding : search.value.settings.target;
    const part = this.#cut ? `.${cutLabel(this.#cut)}` : '';
    return `${stemAt(stem, step, this.#cut?.subgraph)}${part}.${ending}`;
  }

  /** The warning that later steps were left out, with a button that leads to them. Null if there are no later steps. */
  async #stepsLeftOut(step: number): Promise<{ line: string; action: Notice['action'] } | null> {
    const [isCut, form] = [this.#cut !== null, this.#form] as const;
    const search = this.session.search.value;
    if (step < search.start) {
      const { edits } = this.session;
      const line = `${placeOf(step)}, so it leaves out ${pluralize(edits.list.value.length - edits.countAt(step), 'edit')}`;
      return { line, action: this.#everyEdit() };
    }
    if (!search.isSettled.value && search.steps.value.length === step)
      await search.advance(this.api, step + 1);
    const [found, isSettled] = [search.steps.value.length, search.isSettled.value];
    if (isSettled && found === step) return null;
    const start =
      step > 0 && step === search.start ? 'It has your edits, and stops before the passes' : placeOf(step);
    const line =
      found === step
        ? `${start}, and there may be more, since the search for steps has not ended`
        : `${start}, so it leaves out ${isSettled ? '' : 'at least '}${pluralize(found - step, 'step')}`;
    // The later steps may remove a tensor of the cut, so the user sees the part again before it is saved.
    const run = (): void => {
      this.session.notice.value = null;
      this.session.navigate((timeline) => timeline.goToEnd());
      if (!isCut) this.start(form);
    };
    return { line, action: { label: isCut ? 'Go to the end' : 'Save with every step', run } };
  }

  #everyEdit(): Notice['action'] {
    const [isCut, form] = [this.#cut !== null, this.#form] as const;
    const run = (): void => {
      this.session.notice.value = null;
      this.session.navigate((timeline) => timeline.showLastEdit());
      if (!isCut) this.start(form);
    };
    return { label: isCut ? 'Go to the last edit' : 'Save with every edit', run };
  }
}

function placeOf(step: number): string {
  return step === 0 ? 'It is the model before any step' : `It stops at step ${formatNumber(step)}`;
}
