import type { View } from '../../lib';
import type { StepGroup } from '../../state/stepSearch';
import { SectionRows } from '../../ui/sections';

/** A longer group starts folded, unless it holds the step that is shown. */
const MAX_UNFOLDED = 3;

/** Step 0 is the model before any rewrite. A group of one step has no heading. */
export type Row = { step: number; isNested: boolean } | { group: StepGroup; isOpen: boolean };

export const keyOf = ({ pass, first }: StepGroup): string => `${pass} ${first}`;
export const sizeOf = ({ first, last }: StepGroup): number => last - first + 1;

/** The rows of the step list, each made when it is asked for. Row 0 is step 0, and the groups follow. */
export class StepRows {
  readonly #sections: SectionRows;
  readonly count: number;

  constructor(
    private readonly groups: readonly StepGroup[],
    /** Whether the user left each group unfolded, by the group's `keyOf`. */
    private readonly toggled: ReadonlyMap<string, boolean>,
    private readonly shownGroup: number,
  ) {
    this.#sections = new SectionRows(groups.length, (index) =>
      this.#isOpen(index) ? sizeOf(groups[index]) : 0,
    );
    this.count = 1 + this.#sections.rowCount;
  }

  at(row: number): Row {
    if (row === 0) return { step: 0, isNested: false };
    const { section, child } = this.#sections.at(row - 1);
    const group = this.groups[section];
    if (child >= 0) return { step: group.first + child, isNested: true };
    return sizeOf(group) > 1
      ? { group, isOpen: this.#isOpen(section) }
      : { step: group.first, isNested: false };
  }

  /** The row that stands for a view of the shown group: its step's, or else the heading. */
  indexOf({ step, since, mode }: View): number | null {
    const section = this.shownGroup;
    if (section < 0) return mode === 'inference' ? 0 : null;
    const hasOwnRow = step - since === 1 && this.#isOpen(section);
    return 1 + this.#sections.rowOf(section, hasOwnRow ? step - this.groups[section].first : -1);
  }

  #isOpen(section: number): boolean {
    const group = this.groups[section];
    if (sizeOf(group) === 1) return false;
    return this.toggled.get(keyOf(group)) ?? (sizeOf(group) <= MAX_UNFOLDED || section === this.shownGroup);
  }
}
