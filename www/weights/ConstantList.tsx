import { counted } from '../ui/text';
import { VirtualList } from '../ui/VirtualList';
import type { Constant } from '../wasm/fuselens';
import { nameOf, shapeOf, sizeOf } from './text';

interface Props {
  constants: Constant[];
  chosen: number;
  onChoose: (constant: Constant) => void;
}

export function ConstantList({ constants, chosen, onChoose }: Props) {
  return (
    <div class="constant-list">
      <h2 class="heading">{counted(constants.length, 'constant')}</h2>
      <VirtualList
        label="Constants"
        count={constants.length}
        chosen={chosen}
        rowHeight={42}
        onChoose={(row) => onChoose(constants[row])}
      >
        {(row) => (
          <div class="constant-row">
            <Name constant={constants[row]} />
            <span class="muted">
              t{constants[row].index} · {shapeOf(constants[row])} {constants[row].dtype.toLowerCase()}
            </span>{' '}
            <span class="muted">{sizeOf(constants[row])}</span>
          </div>
        )}
      </VirtualList>
    </div>
  );
}

/** Cut at its start, since names differ at their ends. */
export function Name({ constant }: { constant: Constant }) {
  return (
    <span class="constant-name" title={constant.name}>
      <bdi>{nameOf(constant)}</bdi>{' '}
    </span>
  );
}
