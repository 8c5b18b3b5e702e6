import type { Constant } from '../../lib';
import { Name } from '../../ui/Name';
import { formatId, pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { shapeOf, sizeOf } from '../../views/values/text';

interface Props {
  subgraph: number;
  constants: Constant[];
  chosen: number;
  onChoose: (constant: Constant, isFinal: boolean) => void;
}

export function ConstantList({ subgraph, constants, chosen, onChoose }: Props) {
  return (
    <div class="constant-list">
      <h2 class="heading">{pluralize(constants.length, 'constant')}</h2>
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
              {formatId('t', constants[row].index, subgraph)} · {shapeOf(constants[row])}{' '}
              {constants[row].dtype}
            </span>{' '}
            <span class="muted">{sizeOf(constants[row])}</span>
          </div>
        )}
      </VirtualList>
    </div>
  );
}
