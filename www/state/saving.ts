import { computed, signal } from '@preact/signals';
import type { CoreApi } from '../core/client';
import { saveAs, stemOf } from '../ui/saveAs';
import type { Cut } from '../wasm/fuselens';
import type { Notice, Session } from './session';

/** A save, from the click until the browser has the file. */
export class Saving {
  /** It has no step while the view has none. From then on it keeps its step, wherever the view goes. */
  readonly request = signal<{ step: number | null } | null>(null);
  readonly isBusy = computed(() => this.request.value !== null);
  #isSource = false;
  #cut: Cut | null = null;
  #refusal: Notice | null = null;

  constructor(
    private readonly api: CoreApi,
    private readonly session: Session,
  ) {}

  start(form: 'model' | 'C array' | Cut = 'model'): void {
    this.#cut = typeof form === 'string' ? null : form;
    this.#isSource = form === 'C array';
    const { settings, search, assumptions, timeline } = this.session;
    assumptions.applyTyped((cause) => {
      this.cancel();
      this.#refusal = { tone: 'error', title: 'The model was not saved', lines: [cause] };
      this.session.notice.value = this.#refusal;
    });
    const isChanging = settings.value !== search.value.settings || assumptions.pending.value.length > 0;
    this.request.value = { step: isChanging ? null : timeline.step.value };
  }

  cancel(): void {
    this.request.value = null;
  }

  /** Why a save was refused may no longer hold at another size. */
  withdrawRefusal(): void {
    const { notice } = this.session;
    if (notice.value === this.#refusal) notice.value = null;
  }

  settleOn(step: number): void {
    this.request.value = { step };
  }

  /** Its step's number means something else now. */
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
      const { file, warnings } = await (this.#cut
        ? this.api.savePart(step, this.#cut)
        : this.api.save(step, this.#isSource ? stemOf(session.name) : undefined));
      if (this.request.value !== request) return;
      const name = savedName(
        session.name,
        step,
        this.#isSource ? 'cc' : `${this.#cut ? 'part.' : ''}${session.search.value.settings.target}`,
      );
      saveAs(file, name);
      session.notice.value =
        warnings.length > 0 ? { tone: 'warning', title: `Saved ${name}`, lines: warnings } : null;
    } catch (error) {
      session.report('The model was not saved', error);
      this.#refusal = session.notice.value;
    } finally {
      if (this.request.value === request) this.cancel();
    }
  }
}

/** `face.tflite` after 17 steps is `face.step17.tflite`. */
function savedName(original: string, step: number, ending: string): string {
  const stem = stemOf(original);
  return step === 0 ? `${stem}.${ending}` : `${stem}.step${step}.${ending}`;
}
