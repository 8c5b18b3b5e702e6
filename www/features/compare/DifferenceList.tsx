import { useSignal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import type { DiffChange, Difference, DiffStatus } from '../../lib';
import { Icon } from '../../ui/Icon';
import { lastWhere } from '../../ui/math';
import { Name } from '../../ui/Name';
import { SectionRows } from '../../ui/sections';
import { formatNumber, sentence } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import type { Comparison } from './comparison';
import { ModelPairs } from './ModelPairs';

const SIGNS: Record<DiffStatus, string> = { removed: '−', added: '+', changed: '~' };
/** A row lists at most this many changes. The details list all of them. */
const MAX_CHANGES_IN_A_ROW = 3;

export function titleOf({ custom_code, op }: Difference): string {
  return custom_code ?? op;
}

export function Sign({ status }: { status: DiffStatus }) {
  return (
    <span class="diff-sign" data-status={status} aria-hidden="true">
      {SIGNS[status]}
    </span>
  );
}

export function changeText({ a, b, note }: DiffChange): string {
  return [a !== b && `${a} → ${b}`, note].filter(Boolean).join('; ');
}

/**
 * The differences, under headings. Only the chosen difference's heading is unfolded, so that all headings
 * stay in view.
 */
export function DifferenceList({ comparison, onOpen }: { comparison: Comparison; onOpen: () => void }) {
  const differences = comparison.differences.value;
  const starts = useMemo(
    () =>
      differences.flatMap(({ heading }, index) =>
        heading === differences[index - 1]?.heading ? [] : [index],
      ),
    [differences],
  );
  const chosen = comparison.chosen.value;
  /** The difference at which the user folded its heading. */
  const foldedAt = useSignal<number | null>(null);
  const current = chosen === null ? -1 : lastWhere(starts.length, (section) => starts[section] <= chosen);
  const open = foldedAt.value === chosen ? -1 : current;
  const sizeOf = (section: number): number => (starts[section + 1] ?? differences.length) - starts[section];
  const rows = new SectionRows(starts.length, (section) => (section === open ? sizeOf(section) : 0));
  const toggle = (): void => {
    foldedAt.value = open < 0 ? null : chosen;
  };

  function choose(row: number, isFinal: boolean): void {
    const { section, child } = rows.at(row);
    if (child < 0 && section === current && isFinal) {
      toggle();
      return;
    }
    foldedAt.value = null;
    // Moving up from a heading's first row leads to the last row of the heading before.
    comparison.choose(starts[section] + (child < 0 && section !== open ? 0 : child));
    if (isFinal && child >= 0) onOpen();
  }

  return (
    <aside class="sidebar" aria-label="Differences">
      <ModelPairs comparison={comparison} />
      <Summary comparison={comparison} />
      {differences.length > 0 && (
        <VirtualList
          label="Differences"
          count={rows.rowCount}
          chosen={chosen === null ? null : rows.rowOf(current, open < 0 ? -1 : chosen - starts[current])}
          rowHeight={52}
          onChoose={choose}
          onToggle={toggle}
        >
          {(row) => {
            const { section, child } = rows.at(row);
            if (child >= 0) return <Row difference={differences[starts[section] + child]} />;
            const { status, heading } = differences[starts[section]];
            return (
              <div class="diff-heading" data-open={section === open}>
                <Icon name="next" />
                <Sign status={status} />
                <strong>{heading}</strong> <span class="count">{formatNumber(sizeOf(section))}</span>
              </div>
            );
          }}
        </VirtualList>
      )}
    </aside>
  );
}

function Summary({ comparison }: { comparison: Comparison }) {
  const view = comparison.view.value;
  const counts = useMemo(() => {
    const counts = { removed: 0, added: 0, changed: 0 };
    for (const { part, status } of view?.differences ?? []) if (part === 'operator') counts[status]++;
    return counts;
  }, [view]);
  if (!view) return null;
  const isSame = view.not_compared.length === 0 && view.differences.every(({ part }) => part === 'file');
  return (
    <div class="diff-summary">
      <h2 class="heading">Operators</h2>
      <ul>
        {Object.entries({ ...counts, unchanged: view.unchanged_operators }).map(([status, count]) => (
          <li key={status} data-status={count > 0 ? status : undefined}>
            <b>{formatNumber(count)}</b> {status}
          </li>
        ))}
      </ul>
      {isSame && <p>The graphs and their weights are the same. Names, order and format do not count.</p>}
      {view.not_compared.map((what) => (
        <p key={what} class="caution">
          {sentence(`not compared: ${what}`)}
        </p>
      ))}
    </div>
  );
}

function Row({ difference }: { difference: Difference }) {
  const { a, b, changes } = difference;
  const place = a ?? b;
  const hidden = changes.length - MAX_CHANGES_IN_A_ROW;
  return (
    <div class="diff-row">
      <div class="entry-head">
        <strong>{titleOf(difference)}</strong> {place && <Name of={place} />}
      </div>
      {changes.slice(0, MAX_CHANGES_IN_A_ROW).map((change) => (
        <p key={change.of} title={changeText(change)}>
          <span class="muted">{change.of}:</span> {changeText(change)}
        </p>
      ))}
      {hidden > 0 && <p class="muted">and {formatNumber(hidden)} more</p>}
    </div>
  );
}
