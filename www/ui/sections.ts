import { lastWhere } from './math';

/** Numbers the rows of a list of sections, each a heading with rows below it, without making the rows. */
export class SectionRows {
  readonly #starts: number[] = [];
  readonly rowCount: number = 0;

  /** `shownBelow` gives the number of rows under a section's heading, which is 0 while the section is folded. */
  constructor(sections: number, shownBelow: (section: number) => number) {
    for (let section = 0; section < sections; section++) {
      this.#starts.push(this.rowCount);
      this.rowCount += 1 + shownBelow(section);
    }
  }

  /** `child` is -1 for the heading. */
  at(row: number): { section: number; child: number } {
    const section = lastWhere(this.#starts.length, (index) => this.#starts[index] <= row);
    return { section, child: row - this.#starts[section] - 1 };
  }

  rowOf(section: number, child = -1): number {
    return this.#starts[section] + child + 1;
  }
}
