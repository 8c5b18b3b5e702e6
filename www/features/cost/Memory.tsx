import { useMemo, useState } from 'preact/hooks';
import type { CostSheet, LiveTensor } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Name } from '../../ui/Name';
import { formatId, formatMetric } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { MemoryChart } from './MemoryChart';
import { exact, LIVE } from './measures';
import { numberOf, operatorRows } from './rows';
import type { SymbolValues } from './state';

/** Live memory over the order of operators, and the tensors alive at the peak or at a chosen operator. */
export function Memory({
  session,
  sheet,
  symbols,
}: {
  session: Session;
  sheet: CostSheet;
  symbols: SymbolValues;
}) {
  const { ids } = sheet.table;
  const memory = useMemo(() => sheet.memory.map((bytes) => bytes || 0), [sheet]);
  const peak = useMemo(
    () => memory.reduce((best, bytes, at) => (bytes > memory[best] ? at : best), 0),
    [memory],
  );
  // The choice is kept by id, so that it follows its operator through the steps.
  const [chosenId, setChosenId] = useState(-1);
  const position = ids.includes(chosenId) ? ids.indexOf(chosenId) : peak;
  const reply = useQuery(session, 'liveTensors', sheet.subgraph, position, symbols);
  if (ids.length === 0) return <p class="list-empty">This subgraph has no operators.</p>;

  const rows = operatorRows(sheet);
  const operator = `${rows.title(position)} ${sheet.display_names[position] || formatId('op', ids[position], sheet.subgraph)}`;
  const least = Number.isNaN(numberOf(sheet, rows, position, LIVE)) ? 'at least ' : '';
  const isPeakKnown = !Number.isNaN(sheet.numbers[sheet.table.total[LIVE.cell]]);
  const amount = least + formatMetric(memory[position], LIVE);
  return (
    <div class="cost-memory">
      <MemoryChart
        {...{ memory, peak, position }}
        text={`${amount} at ${operator}`}
        onChoose={(at) => setChosenId(ids[at])}
      />
      <div class="cost-live" aria-busy={reply.isStale}>
        <p>
          <span>
            <strong>{amount}</strong> at{' '}
            <button
              type="button"
              class="link"
              onClick={() => session.display.reveal({ kind: 'node', id: ids[position], side: 'after' })}
            >
              {operator}
            </button>
          </span>
          <button type="button" class="tag" aria-pressed={position === peak} onClick={() => setChosenId(-1)}>
            {position !== peak ? 'Go to the peak' : isPeakKnown ? 'Peak' : 'Highest known'}
          </button>
        </p>
        {reply.value && <LiveTensors session={session} tensors={reply.value} />}
      </div>
    </div>
  );
}

function LiveTensors({ session, tensors }: { session: Session; tensors: LiveTensor[] }) {
  const size = ({ number }: LiveTensor): number => (Number.isNaN(number) ? Number.MAX_VALUE : number);
  const largestFirst = useMemo(() => [...tensors].sort((a, b) => size(b) - size(a)), [tensors]);
  const selection = session.display.selection.value;
  const chosen = largestFirst.findIndex(({ id }) => selection?.kind === 'tensor' && selection.id === id);
  return (
    <VirtualList
      label="Live tensors"
      count={largestFirst.length}
      chosen={chosen < 0 ? null : chosen}
      rowHeight={43}
      onChoose={(index) =>
        session.display.reveal({ kind: 'tensor', id: largestFirst[index].id, side: 'after' })
      }
    >
      {(index) => {
        const { shape, bytes, number } = largestFirst[index];
        return (
          <div class="cost-tensor">
            <Name of={largestFirst[index]} />
            <span title={exact(bytes, LIVE)}>{formatMetric(number, LIVE)}</span>
            <span class="cost-exact" title={shape}>
              {shape}
            </span>
          </div>
        );
      }}
    </VirtualList>
  );
}
