import { computed, signal } from '@preact/signals';
import { isRefusal, type LinkedFiles, type ModelApi, type ModelInput, type Shortfall } from '../lib';
import type { Notice } from '../ui/Callout';
import { formatId } from '../ui/text';
import { isSidebarOpen } from './panels';

/**
 * Sends one change to the core. Resolves to whether the core took it, and so inferred again and discarded its
 * steps.
 */
type Request = () => Promise<boolean>;

export type Change = (api: ModelApi) => Promise<unknown>;

export function isSameInput(a: ModelInput | undefined, b: ModelInput): boolean {
  return a?.subgraph === b.subgraph && a.id === b.id;
}

export function nameOfInput({ name, id, subgraph }: ModelInput): string {
  return name || formatId('t', id, subgraph);
}

/** What the user adds to the file: the shapes of inputs, rules for custom operators, and side files. */
export class Assumptions {
  /** The inputs after all the edits. */
  readonly inputs = signal<readonly ModelInput[]>([]);
  /** The input that was resized last, and why its shape was turned down, if it was. */
  readonly lastResize = signal<{ input: ModelInput; shape?: string; refusal?: string } | null>(null);
  /** Counts the times that the user has been asked for a fixed size. */
  readonly sizeQuestions = signal(0);
  /** Whether the last of those questions is still open. */
  readonly isAskingForSize = signal(false);
  /** Shapes that have been typed in a field, but not yet applied. */
  readonly #typed = signal<readonly { input: ModelInput; shape: string }[]>([]);
  readonly shortfalls = signal<readonly Shortfall[]>([]);
  /** The names of the rules files that the core has taken. */
  readonly rulesFiles = signal<readonly string[]>([]);
  readonly hasRules = computed(() => this.rulesFiles.value.length > 0);
  readonly pending = signal<readonly Request[]>([]);
  /** Every change that the core has taken, in order. Another worker gets the same model by making them again. */
  readonly taken = signal<readonly Change[]>([]);

  constructor(
    private readonly api: ModelApi,
    private readonly notify: (notice: Notice) => void,
  ) {}

  typedFor(input: ModelInput): string | undefined {
    return this.#typed.value.find((typed) => isSameInput(typed.input, input))?.shape;
  }

  /** Records the text in an input's field. */
  type(input: ModelInput, shape: string): void {
    const others = this.#typed.value.filter((typed) => !isSameInput(typed.input, input));
    this.#typed.value = shape === input.shape ? others : [...others, { input, shape }];
  }

  /** Applies every shape that was typed but not entered. */
  applyTyped(onRefusal: (cause: string) => void): void {
    for (const { input, shape } of this.#typed.value) {
      this.resize(input, shape, (cause) => onRefusal(`The shape of ${nameOfInput(input)}: ${cause}`));
    }
  }

  /** Sets an input's shape. Without a `shape`, it goes back to the stored one. */
  resize(input: ModelInput, shape?: string, onRefusal?: (cause: string) => void): void {
    this.request(async () => {
      const refusal = await this.#make((api) => api.resize(input.subgraph, input.id, shape)).then(
        () => undefined,
        causeOf,
      );
      this.lastResize.value = { input, shape, refusal };
      if (refusal !== undefined) {
        onRefusal?.(refusal);
        return false;
      }
      // The inputs are updated before the typed text is cleared, so that the field never shows the old shape.
      this.inputs.value = await this.api.inputs();
      if (shape === undefined || shape === this.typedFor(input)) this.type(input, input.shape);
      if (!this.inputs.value.some(({ is_dynamic }) => is_dynamic)) this.isAskingForSize.value = false;
      return true;
    });
  }

  /** Asks the user for numbers in place of the dynamic dimensions, since only they know the size that will run. */
  askForFixedSize(): void {
    if (this.inputs.value.some(({ is_dynamic }) => is_dynamic)) {
      isSidebarOpen.value = true;
      this.isAskingForSize.value = true;
      this.sizeQuestions.value++;
    } else {
      const lines = ['Every input has a fixed size already, so the data decides that size.'];
      this.notify({ tone: 'info', title: 'There is no size to fix', lines });
    }
  }

  addRules(files: readonly File[]): void {
    this.request(async () => {
      const [given, refused]: string[][] = [[], []];
      for (const file of files) {
        await this.#make((api) => api.addRules(file)).then(
          (names) => {
            given.push(describeRules(file.name, names));
            this.rulesFiles.value = [...this.rulesFiles.value, file.name];
          },
          (error) => refused.push(`Nothing was taken from ${file.name}. ${causeOf(error)}`),
        );
      }
      this.notify(
        refused.length > 0
          ? { tone: 'error', title: 'Rules not applied', lines: [...refused, ...given] }
          : { tone: 'info', title: 'Rules applied', lines: given },
      );
      return given.length > 0;
    });
  }

  addSideFiles(files: readonly File[]): void {
    this.request(async () => {
      const linked = await this.#make((api) => api.addSideFiles(files));
      this.shortfalls.value = linked.shortfalls;
      const notice = sideFileNotice(linked);
      if (notice) this.notify(notice);
      return linked.taken.length > 0;
    });
  }

  /** Hands the oldest pending change to the core, and says whether it took it. It stays pending until `finishNext`. */
  async applyNext(): Promise<boolean> {
    if (!(await this.pending.value[0]())) return false;
    await this.#loadInputs();
    return true;
  }

  /** Records a change that the core took outside the queue. */
  noteTaken(change: Change): Promise<void> {
    this.taken.value = [...this.taken.peek(), change];
    return this.#loadInputs();
  }

  async #loadInputs(): Promise<void> {
    const inputs = await this.api.inputs();
    this.inputs.value = inputs;
    // An edit may have removed an input.
    this.#typed.value = this.#typed.value.filter(({ input }) =>
      inputs.some((own) => isSameInput(own, input)),
    );
  }

  finishNext(): void {
    this.pending.value = this.pending.value.slice(1);
  }

  async #make<Result>(change: (api: ModelApi) => Promise<Result>): Promise<Result> {
    const result = await change(this.api);
    this.taken.value = [...this.taken.peek(), change];
    return result;
  }

  /** Queues a change of the model ahead of the passes. */
  request(request: Request): void {
    this.pending.value = [...this.pending.value, request];
  }
}

export function sideFileNotice({ taken, unused, shortfalls }: LinkedFiles): Notice | null {
  const lines = unused.map((file) => `Not used: ${file}`);
  if (shortfalls.length > 0) {
    lines.push(...shortfalls.map((shortfall) => shortfall.message));
    const remedy = shortfalls.some((shortfall) => shortfall.is_wanted)
      ? ' until you drop that file on the page'
      : '';
    lines.push(`Passes that need those values are blocked${remedy}`);
    return { tone: 'warning', title: 'Some weights are not here', lines };
  }
  if (taken.length > 0)
    return { tone: 'info', title: 'Weights found', lines: [`In ${taken.join(', ')}`, ...lines] };
  return lines.length > 0 ? { tone: 'info', title: 'Only one model was opened', lines } : null;
}

function describeRules(file: string, names: string[]): string {
  return names.length > 0 ? `From ${file}: ${names.join(', ')}` : `There are no rules in ${file}`;
}

function causeOf(error: unknown): string {
  if (!isRefusal(error)) throw error;
  return error.message;
}
