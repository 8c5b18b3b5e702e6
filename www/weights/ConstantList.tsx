import { Name } from '../ui/Name';
import { counted, reference } from '../ui/text';
import { VirtualList } from '../ui/VirtualList';
import type { Constant } from '../wasm/fuselens';
import { shapeOf, sizeOf } from './text';

interface Props {
  subgraph: number;
  constants: Constant[];
  chosen: number;
  onChoose: (constant: Constant, isFinal: boolean) => void;
}

export function ConstantList({ subgraph, constants, chosen, onChoose }: Props) {
  return (
    <div class="constant-list">
      <h2 class="heading">{counted(constants.length, 'constant')}</h2>
      <VirtualList
        label="Constants"
        count={constants.length}
        chosen={chosen}
        rowHeight={42}
        onChoose={(row, isFinal) => onChoose(constants[row], isFinal)}
      >
        {(row) => (
          <div class="constant-row">
            <Name of={constants[row]} />
            <span class="muted">
              {reference('t', constants[row].index, subgraph)} · {shapeOf(constants[row])}{' '}
              {constants[row].dtype.toLowerCase()}
            </span>{' '}
            <span class="muted">{sizeOf(constants[row])}</span>
          </div>
        )}
      </VirtualList>
    </div>
  );
}
