import { useMemo, useState } from 'preact/hooks';
import type { CostSheet } from '../../lib';
import type { Session } from '../../state/session';
import { Name } from '../../ui/Name';
import { formatId, formatMetric, formatNumber } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { exact, isCounted, LIVE, MACS, MEASURES, type Measure, SUMS } from './measures';
import { numberOf, operatorRows, type Rows, sorted, typeRows } from './rows';
import { type Sorting, sorting } from './state';

export function Table({
  session,
  sheet,
  isByType,
}: {
  session: Session;
  sheet: CostSheet;
  isByType: boolean;
}) {
  const { ids, names, kinds } = sheet.table;
  const rows = isByType ? typeRows(sheet) : operatorRows(sheet);
  const measures = isByType ? SUMS : MEASURES;
  const by = isByType && sorting.value.by === LIVE ? MACS : sorting.value.by;
  const current = { by, isDescending: sorting.value.isDescending };
  const order = useMemo(() => sorted(sheet, rows, current), [sheet, by, current.isDescending]);
  const [chosenType, setChosenType] = useState<string | null>(null);
  const selection = session.display.selection.value;
  const isChosen = (row: number): boolean =>
    isByType ? rows.title(row) === chosenType : selection?.kind === 'node' && ids[row] === selection.id;
  const chosen = order.findIndex(isChosen);

  /** Selects the row's operator. For a row that is a type, that is the type's costliest operator. */
  function choose(index: number): void {
    const row = order[index];
    const costliest = (): number | undefined =>
      sorted(sheet, operatorRows(sheet), { by: typeof by === 'string' ? MACS : by, isDescending: true }).find(
        (operator) => kinds[operator] === row,
      );
    if (isByType) setChosenType(rows.title(row));
    session.display.reveal({ kind: 'node', id: ids[(isByType ? costliest() : row) ?? 0], side: 'after' });
  }

  return (
    <div
      class="cost-table"
      style={{ '--measures': measures.length, '--label': sheet.subgraph > 0 ? '80px' : '62px' }}
    >
      <div class="cost-row cost-head">
        <Heading by="order" label={isByType ? 'Count' : 'Op'} current={current} />
        <Heading by="title" label={isByType ? 'Type' : 'Operator'} current={current} />
        {measures.map((measure) => (
          <Heading key={measure.label} by={measure} label={measure.label} current={current} />
        ))}
      </div>
      <VirtualList
        label={isByType ? 'Cost by type' : 'Cost by operator'}
        count={order.length}
        chosen={chosen < 0 ? null : chosen}
        rowHeight={26}
        onChoose={choose}
      >
        {(index) => {
          const row = order[index];
          return (
            <div class="cost-row">
              <span class="muted">
                {isByType ? formatNumber(rows.label(row)) : formatId('op', rows.label(row), sheet.subgraph)}
              </span>
              <span class="cost-title cost-operator">
                <span>{rows.title(row)}</span>{' '}
                {!isByType && <Name of={{ name: names[row], display_name: sheet.display_names[row] }} />}
              </span>
              {measures.map((measure) => (
                <Cell key={measure.label} {...{ sheet, rows, row, measure }} hasBar={measure === by} />
              ))}
            </div>
          );
        }}
      </VirtualList>
    </div>
  );
}

function Heading({ by, label, current }: { by: Sorting['by']; label: string; current: Sorting }) {
  const isCurrent = current.by === by;
  const sort = (): void => {
    sorting.value = {
      by,
      isDescending: isCurrent ? !current.isDescending : by !== 'title' && label !== 'Op',
    };
  };
  return (
    <button
      type="button"
      class={by === 'title' ? 'cost-title' : undefined}
      aria-pressed={isCurrent}
      title={typeof by === 'string' ? undefined : by.about}
      onClick={sort}
    >
      {label}
      {isCurrent && (current.isDescending ? ' ↓' : ' ↑')}
    </button>
  );
}

function Cell(props: { sheet: CostSheet; rows: Rows; row: number; measure: Measure; hasBar: boolean }) {
  const { sheet, rows, row, measure, hasBar } = props;
  if (!isCounted(measure, rows.isLeftOut(row))) return <span class="muted">not counted</span>;
  const [figure, number] = [
    sheet.table.figures[rows.cell(row, measure)],
    numberOf(sheet, rows, row, measure),
  ];
  const share = 100 * (number / sheet.numbers[sheet.table.total[measure.cell]] || 0);
  const whole = measure === LIVE ? 'peak' : 'total';
  return (
    <span
      class={figure === 0 ? 'muted' : undefined}
      style={hasBar ? { '--share': `${share}%`, '--track': 'var(--border)' } : undefined}
      title={exact(figure, measure) + (share > 0 ? `, ${share.toFixed(1)}% of the ${whole}` : '')}
    >
      {formatMetric(number, measure)}
      <span class="cost-spoken"> {measure.label}</span>
      {typeof figure === 'string' && <span class="cost-exact">{figure}</span>}
    </span>
  );
}
