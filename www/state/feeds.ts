// The files that the user has chosen for a model's inputs. Runs, comparisons of layers and LiteRT all take them.
import { batch, computed, signal } from '@preact/signals';
import type { FeedFile, ModelInput, Preprocessing } from '../lib';
import { pluralize } from '../ui/text';
import { perSession } from './perSession';
import type { Session } from './session';

/** An input, as a row shows it. Feeds name inputs by their position. */
export type Port = Pick<ModelInput, 'name' | 'display_name' | 'dtype' | 'shape'>;

/** The files for one input. Several make a sample each, and a lone one goes into every sample. */
interface Choice {
  /** The input's key. Absent for `.npz` files, which name their inputs themselves. */
  key?: number;
  files: readonly File[];
}

const USUAL: Preprocessing = { resize: 'stretch', channels: 'rgb' };

export class Feeds {
  readonly #choices = signal<readonly Choice[]>([]);
  readonly #preprocessing = signal<Readonly<Record<number, Preprocessing>>>({});
  /** The sample for whatever takes only one. */
  readonly sample = signal(0);
  /** Increases whenever the files or their preprocessing change. */
  readonly revision = signal(0);

  /** Leaves out the files of inputs that the model lacks at this step. */
  readonly #used = computed(() =>
    this.#choices.value.filter(({ key }) => key === undefined || (this.keys?.().includes(key) ?? true)),
  );
  readonly #counts = computed(() => [
    ...new Set(this.#used.value.map(({ files }) => files.length).filter((count) => count > 1)),
  ]);
  /** At least 1, since seeded values make a sample too. */
  readonly sampleCount = computed(() =>
    this.#counts.value.length > 0 ? Math.min(...this.#counts.value) : 1,
  );
  /** Says so if inputs have different numbers of files. */
  readonly caveat = computed(() => {
    if (this.#counts.value.length < 2) return null;
    const samples = pluralize(this.sampleCount.value, 'sample');
    return `The inputs have ${this.#counts.value.join(' and ')} files, so there are only ${samples}.`;
  });

  /** `keys` gives each input's tensor, so that its files follow it when an edit moves it. Without it, the key is the position. */
  constructor(private readonly keys?: () => readonly number[]) {}

  #keyOf<Input extends number | undefined>(input: Input): number | Input {
    return input === undefined ? input : (this.keys?.()[input] ?? input);
  }

  filesOf(input?: number): readonly File[] {
    return this.#choices.value.find(({ key }) => key === this.#keyOf(input))?.files ?? [];
  }

  preprocessingOf(input = 0): Preprocessing {
    return this.#preprocessing.value[this.#keyOf(input)] ?? USUAL;
  }

  /** What `withFeeds` takes in the worker. */
  ofSample(sample = this.sample.value): FeedFile[] {
    return this.#used.value.map(({ key, files }) => {
      const input = key === undefined ? key : (this.keys?.().indexOf(key) ?? key);
      return {
        input,
        file: files[files.length > 1 ? sample : 0],
        preprocessing: this.preprocessingOf(input),
      };
    });
  }

  /** Undefined unless there are several samples. */
  nameOfSample(sample: number): string | undefined {
    return this.#used.value.find(({ files }) => files.length > 1)?.files[sample]?.name;
  }

  /** No files mean seeded values. Samples pair up in the order of their names, as in the command. */
  choose(input: number | undefined, chosen: readonly File[]): void {
    const files = [...chosen].sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    const key = this.#keyOf(input);
    const others = this.#choices.value.filter((choice) => choice.key !== key);
    batch(() => {
      this.#choices.value = files.length > 0 ? [...others, { key, files }] : others;
      this.sample.value = 0;
      this.revision.value++;
    });
  }

  preprocess(input: number, changes: Partial<Preprocessing>): void {
    batch(() => {
      const all = this.#preprocessing.value;
      this.#preprocessing.value = {
        ...all,
        [this.#keyOf(input)]: { ...this.preprocessingOf(input), ...changes },
      };
      this.revision.value++;
    });
  }

  /** Takes files that were given to no input in particular. */
  receive(files: readonly File[], ports: readonly Port[]): void {
    const groups = Map.groupBy(files, (file) => likeliestInput(file, ports));
    batch(() => {
      // An `.npz` would not get the inputs that other files have.
      if (groups.has(undefined)) this.#choices.value = [];
      for (const [input, own] of groups) this.choose(input, own);
    });
  }
}

/** The input that a file is named after, or else for a picture the first with three axes or more, or else the first. */
function likeliestInput({ name, type }: File, ports: readonly Port[]): number | undefined {
  if (/\.npz$/i.test(name)) return undefined;
  const stem = name.replace(/\.[^.]*$/, '');
  const named = ports.findIndex(
    (port) => port.name === stem || port.name.replace(/^serving_default_|:0$/g, '') === stem,
  );
  const deep = ports.findIndex(({ shape }) => type.startsWith('image/') && shape.split(/[×,]/).length > 2);
  return named >= 0 ? named : Math.max(deep, 0);
}

/** The subgraph to run: the one that is drawn if a signature leads to it, and otherwise the first. */
export function entrySubgraph({ assumptions, drawnSubgraph }: Session): number {
  return assumptions.inputs.value.some(({ subgraph }) => subgraph === drawnSubgraph.value)
    ? drawnSubgraph.value
    : 0;
}

/** The inputs at the step that is drawn. */
export function portsOf(session: Session, entry = entrySubgraph(session)): ModelInput[] {
  const inputs = session.display.frame.value?.inputs ?? session.assumptions.inputs.value;
  return inputs.filter(({ subgraph }) => subgraph === entry);
}

const bySubgraph = perSession((): Feeds[] => []);

export function feedsOf(session: Session, entry = entrySubgraph(session)): Feeds {
  const all = bySubgraph(session);
  all[entry] ??= new Feeds(() => portsOf(session, entry).map(({ id }) => id));
  return all[entry];
}
