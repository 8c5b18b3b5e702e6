import { useMemo } from 'preact/hooks';
import { clamp } from '../../ui/math';
import { formatMetric } from '../../ui/text';
import { LIVE } from './measures';

interface Props {
  /** The bytes alive at each operator, in the order that they run. */
  memory: number[];
  peak: number;
  position: number;
  /** What the position is read aloud as. */
  text: string;
  onChoose(position: number): void;
}

/** With more operators than this, several share a column, which shows the highest of them. */
const MAX_COLUMNS = 400;

export function MemoryChart({ memory, peak, position, text, onChoose }: Props) {
  const columns = useMemo(() => highestOfEachColumn(memory), [memory]);
  const height = (at: number): number => (100 * memory[at]) / (memory[peak] || 1);
  const outline = columns.map((at, column) => `V${(100 - height(at)).toFixed(2)}H${column + 1}`).join('');
  const last = memory.length - 1;

  function onPointer(event: PointerEvent): void {
    if (event.buttons !== 1 || !(event.currentTarget instanceof Element)) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const column = Math.floor(((event.clientX - left) / width) * columns.length);
    onChoose(columns[clamp(column, 0, columns.length - 1)]);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(memory.length / 20);
    const moves: Record<string, number | undefined> = {
      ArrowRight: 1,
      ArrowUp: 1,
      ArrowLeft: -1,
      ArrowDown: -1,
      PageUp: page,
      PageDown: -page,
      Home: -last,
      End: last,
    };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    onChoose(clamp(position + move, 0, last));
  }

  return (
    <div class="cost-chart">
      <div class="cost-axis" aria-hidden="true">
        <span>{formatMetric(memory[peak], LIVE)}</span>
        <span>0</span>
      </div>
      <div
        class="cost-plot"
        role="slider"
        tabIndex={0}
        aria-label="Live memory, by operator"
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={position}
        aria-valuetext={text}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onKeyDown={onKeyDown}
      >
        <svg viewBox={`0 0 ${columns.length} 100`} preserveAspectRatio="none" aria-hidden="true">
          <path d={`M0 100${outline}V100`} />
        </svg>
        <div
          class="cost-cursor"
          style={{ left: `${(100 * (position + 0.5)) / memory.length}%`, '--height': `${height(position)}%` }}
        />
      </div>
      <div class="cost-axis" aria-hidden="true">
        <span>first</span>
        <span>operators, in the order that they run</span>
        <span>last</span>
      </div>
    </div>
  );
}

function highestOfEachColumn(memory: number[]): number[] {
  const count = Math.min(memory.length, MAX_COLUMNS);
  const columns: number[] = [];
  for (const [at, bytes] of memory.entries()) {
    const column = Math.floor((at * count) / memory.length);
    if (column === columns.length || bytes > memory[columns[column]]) columns[column] = at;
  }
  return columns;
}
