import { signal } from '@preact/signals';

/** A list that is read like a signal, and grows without being copied. */
export class AppendOnlyList<Item> {
  readonly #items: Item[] = [];
  readonly #length = signal(0);

  /** This is always the same array, so a change cannot be detected by comparing identity. */
  get value(): readonly Item[] {
    void this.#length.value;
    return this.#items;
  }

  peek(): readonly Item[] {
    return this.#items;
  }

  append(items: readonly Item[]): void {
    for (const item of items) this.#items.push(item);
    this.#length.value = this.#items.length;
  }
}
