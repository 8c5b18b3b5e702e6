import { batch, computed, signal } from '@preact/signals';
import { type Edit, type EditRequest, MAX_IN_MEMORY, type ModelApi, type ModelInput } from '../lib';
import type { Change } from './assumptions';
import type { Session } from './session';

export type EditList = readonly EditRequest[];

/** Hears why an edit was refused, or nothing if it was not. Returns whether it is still on screen to show that. */
export type OnAnswer = (refusal?: string) => boolean;

/** The user's edits, in order, with every earlier list of them for Undo and Redo. */
export class Edits {
  readonly #history = signal<{ lists: readonly EditList[]; at: number }>({ lists: [[]], at: 0 });
  readonly list = computed(() => this.#history.value.lists[this.#history.value.at]);
  readonly canUndo = computed(() => this.#history.value.at > 0);
  readonly canRedo = computed(() => this.#history.value.at < this.#history.value.lists.length - 1);
  /** The flags of `fuselens edit` that do the same, not yet quoted for a shell. */
  readonly flags = signal<readonly string[]>([]);
  /** The lists that a saved file holds. */
  readonly #saved = signal<readonly EditList[]>([]);
  readonly areUnsaved = computed(() => {
    const list = this.list.value;
    const isSame = (saved: EditList): boolean =>
      saved.length === list.length && saved.every((request, index) => request === list[index]);
    return list.length > 0 && !this.#saved.value.some(isSame);
  });
  /** Each makes an edit that the user has typed but not applied. A save calls them first. */
  readonly drafts = new Set<() => void>();
  /** The last change of edits, unless another worker must repeat it even after the next. */
  #superseded: Change | undefined;

  constructor(
    private readonly api: ModelApi,
    private readonly session: Session,
  ) {}

  /** `build` is called in the edit's turn. It gives the edit, or else why what was typed makes none. */
  add(build: () => Edit | string | Promise<Edit | string>, onAnswer: OnAnswer, file?: Blob): void {
    this.#request(onAnswer, async () => {
      const edit = await build();
      if (typeof edit === 'string') return edit;
      // Every later edit reads the file again, and a browser refuses that once the file has changed on disk.
      const copy = file && file.size <= MAX_IN_MEMORY ? await copyOf(file) : file;
      const list = withResizesJoined([...this.list.value, { edit, file: copy }]);
      return this.#record(list, (position, cause) =>
        position === list.length - 1 ? cause : `An earlier edit can no longer be made. ${cause}`,
      );
    });
  }

  /** Stores these shapes, and rewrites the constants that pin the old ones. */
  fit(shapes: readonly { input: ModelInput; shape: string }[], onAnswer: OnAnswer): void {
    const named = async ({ input, shape }: (typeof shapes)[number]): Promise<[string, string]> => [
      await this.api.nameOfInput(input),
      shape.replaceAll('×', ','),
    ];
    this.add(async () => ({ kind: 'resize', shapes: await Promise.all(shapes.map(named)) }), onAnswer);
  }

  /** Takes an edit out, and makes the later ones again. */
  remove(request: EditRequest, onAnswer: OnAnswer): void {
    this.#request(onAnswer, async () => {
      if (!this.list.value.includes(request)) return null;
      const list = withResizesJoined(this.list.value.filter((own) => own !== request));
      return this.#record(
        list,
        (position, cause) => `The ${list[position].edit.kind} edit cannot do without it. ${cause}`,
      );
    });
  }

  undo(): void {
    this.#travel(-1, 'The edit was not undone');
  }

  redo(): void {
    this.#travel(1, 'The edit was not redone');
  }

  /** How many edits the model has in full at a step. */
  countAt(step: number): number {
    return this.session.search.value.editSteps[step]?.edit ?? this.list.value.length;
  }

  noteSaved(step: number): void {
    this.#saved.value = [...this.#saved.value, this.list.value.slice(0, this.countAt(step))];
  }

  #travel(by: 1 | -1, title: string): void {
    const work = async () => {
      const { lists, at } = this.#history.value;
      return lists[at + by] ? this.#set(lists, at + by, (_, cause) => cause) : null;
    };
    this.#request(() => false, work, title);
  }

  /** `work` resolves to a refusal, to undefined if the edits have changed, or to null if there was nothing to do. */
  #request(
    onAnswer: OnAnswer,
    work: () => Promise<string | undefined | null>,
    title = 'The edits were not changed',
  ): void {
    this.session.assumptions.request(async () => {
      const refusal = await work();
      const isShown = onAnswer(refusal ?? undefined);
      if (refusal && !isShown) this.session.notice.value = { tone: 'error', title, lines: [refusal] };
      if (refusal) this.session.saving.refuse(refusal);
      return refusal === undefined;
    });
  }

  #record(list: EditList, explain: Explain): Promise<string | undefined> {
    const { lists, at } = this.#history.value;
    return this.#set([...lists.slice(0, at + 1), list], at + 1, explain);
  }

  async #set(lists: readonly EditList[], at: number, explain: Explain): Promise<string | undefined> {
    const { taken, inputs } = this.session.assumptions;
    const refused = await this.api.setEdits(lists[at]);
    if (refused) return explain(refused.edit, refused.cause);
    // What an edit makes depends on the target, so another worker needs that first.
    const { settings } = this.session.search.value;
    const change: Change = (api) => api.configure(settings).then(() => api.setEdits(lists[at]));
    batch(() => {
      const isSuperseded = this.#superseded !== undefined && taken.value.at(-1) === this.#superseded;
      taken.value = [...taken.value.slice(0, isSuperseded ? -1 : undefined), change];
      this.#history.value = { lists, at };
    });
    // An edit may end a size that was being tried, and that size stays gone once the edit is undone.
    this.#superseded = inputs.value.some((input) => input.is_resized) ? undefined : change;
    return undefined;
  }
}

type Explain = (position: number, cause: string) => string;

/** A file that cannot be read stays as it is, so that the core names the cause. */
function copyOf(file: Blob): Promise<Blob> {
  return file.arrayBuffer().then(
    (bytes) => new Blob([bytes]),
    () => file,
  );
}

/** Resizes that follow each other are one edit, as their flags are in the command. An input's last shape counts. */
function withResizesJoined(list: EditList): EditList {
  const joined: EditRequest[] = [];
  for (const request of list) {
    const [earlier, later] = [joined.at(-1)?.edit, request.edit];
    if (earlier?.kind === 'resize' && later.kind === 'resize') {
      const shapes = [...new Map([...earlier.shapes, ...later.shapes])];
      joined[joined.length - 1] = { edit: { kind: 'resize', shapes } };
    } else joined.push(request);
  }
  return joined;
}
