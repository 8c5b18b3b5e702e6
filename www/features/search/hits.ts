import { type Signal, signal } from '@preact/signals';
import type { Match } from '../../lib';
import { type Hit, NUMBERS_IN_A_HIT, type Searchable } from '../../state/searchable';

const PAGE = 64;

/** One search's results. Their descriptions are fetched a page at a time, as the list scrolls to them. */
export class Hits {
  readonly count: number;
  readonly #pages = new Map<number, Signal<Match[]>>();

  constructor(
    private readonly source: Searchable,
    readonly query: string,
    private readonly numbers: Int32Array,
  ) {
    this.count = numbers.length / NUMBERS_IN_A_HIT;
  }

  at(index: number): Hit {
    const [graph, node, tensor] = this.#slice(index, 1);
    return node < 0 ? { graph, kind: 'tensor', id: tensor } : { graph, kind: 'node', id: node };
  }

  indexOf({ graph, kind, id }: Hit): number | null {
    const { numbers } = this;
    for (let at = 0; at < numbers.length; at += NUMBERS_IN_A_HIT) {
      const isIt = kind === 'node' ? numbers[at + 1] === id : numbers[at + 1] < 0 && numbers[at + 2] === id;
      if (isIt && numbers[at] === graph) return at / NUMBERS_IN_A_HIT;
    }
    return null;
  }

  /** A hit's description, or undefined until its page has been fetched. */
  described(index: number): Match | undefined {
    const first = index - (index % PAGE);
    return (this.#pages.get(first) ?? this.#ask(first)).value[index - first];
  }

  /** Resolves once the top of the list can be shown. */
  async prepare(abortSignal: AbortSignal): Promise<void> {
    const matches = await this.source.describe(this.#slice(0, PAGE), abortSignal);
    this.#pages.set(0, signal(matches));
  }

  #ask(first: number): Signal<Match[]> {
    const page = signal<Match[]>([]);
    this.#pages.set(first, page);
    void this.source.describe(this.#slice(first, PAGE)).then((matches) => {
      page.value = matches;
    });
    return page;
  }

  #slice(first: number, count: number): Int32Array {
    return this.numbers.slice(first * NUMBERS_IN_A_HIT, (first + count) * NUMBERS_IN_A_HIT);
  }
}
