import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Callout } from '../../ui/Callout';
import { stemAt } from '../../ui/fileNames';
import { saveAs } from '../../ui/saveAs';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { sentence } from '../../ui/text';
import { Memory } from './Memory';
import { Sizes } from './Sizes';
import { type CostView, costView, symbolValuesOf } from './state';
import { Table } from './Table';
import { Totals } from './Totals';
import './cost.css';

const VIEWS: { value: CostView; label: string }[] = [
  { value: 'operators', label: 'By operator' },
  { value: 'types', label: 'By type' },
  { value: 'memory', label: 'Memory' },
];

export default function CostTab({ session }: { session: Session }) {
  const subgraph = session.drawnSubgraph.value;
  const symbols = symbolValuesOf(session).value;
  const { value: sheet, refusal, isStale } = useQuery(session, 'costSheet', subgraph, symbols);
  if (refusal)
    return <Callout tone="error" title="The cost could not be counted" lines={[sentence(refusal)]} />;
  if (sheet?.subgraph !== subgraph) return <p class="list-empty">Counting…</p>;

  const exportCsv = (): Promise<void> => {
    const sizes = sheet.sizes.map(([name, size]) => `-${name}=${symbols[name] ?? size}`).join('');
    const stem = (): string => stemAt(session.stem, session.display.frame.value?.step ?? 0, subgraph);
    return session.queries.ask('costCsv', [subgraph, symbols]).then(
      ({ file }) => saveAs(file, `${stem()}-cost${sizes}.csv`),
      (error) => session.report('The table could not be exported', error),
    );
  };
  const show = (view: CostView): void => {
    costView.value = view;
  };
  const state = (name: string, size: number): void => {
    symbolValuesOf(session).value = { ...symbols, [name]: size };
  };
  const view = costView.value;

  return (
    <div class="cost" aria-busy={isStale}>
      <Totals sheet={sheet} />
      <Sizes sheet={sheet} onChange={state} />
      <div class="cost-controls">
        <ToggleGroup label="View" options={VIEWS} value={view} onChange={show} />
        <button type="button" class="button" data-once onClick={exportCsv}>
          Export CSV
        </button>
      </div>
      {view === 'memory' ? (
        <Memory session={session} sheet={sheet} symbols={symbols} />
      ) : (
        <Table key={view} session={session} sheet={sheet} isByType={view === 'types'} />
      )}
      <div class="cost-notes">
        {sheet.table.notes.map((note) => (
          <p key={note} class="cost-caution">
            {note}
          </p>
        ))}
        <p>Left out: element-wise arithmetic, pooling and normalization, and a runtime's own buffers.</p>
      </div>
    </div>
  );
}
