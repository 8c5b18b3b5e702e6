import { useMemo } from 'preact/hooks';
import { Chart, highestOfEachColumn, partAt } from '../../ui/Chart';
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

export function MemoryChart({ memory, peak, position, text, onChoose }: Props) {
  const columns = useMemo(() => highestOfEachColumn(memory), [memory]);
  const height = (at: number): number => (100 * memory[at]) / (memory[peak] || 1);
  const outline = columns.map((at, column) => `V${(100 - height(at)).toFixed(2)}H${column + 1}`).join('');
  return (
    <Chart
      class="cost-chart"
      label="Live memory, by operator"
      top={formatMetric(memory[peak], LIVE)}
      bottom="0"
      caption={
        <>
          <span>first</span>
          <span>operators, in the order that they run</span>
          <span>last</span>
        </>
      }
      count={memory.length}
      position={position}
      text={text}
      onMove={onChoose}
      onPoint={(x) => onChoose(columns[partAt(x, columns.length)])}
      size={[columns.length, 100]}
      mark={height(position) / 100}
    >
      <path d={`M0 100${outline}V100`} />
    </Chart>
  );
}
