import { useEffect, useState } from 'preact/hooks';
import { subjectOf } from '../state/groups';
import type { Session } from '../state/session';
import { useAnswer } from '../state/useAnswer';
import type { Constant, ConstantOperand } from '../wasm/fuselens';
import { ConstantList } from './ConstantList';
import { ConstantView } from './ConstantView';
import './weights.css';

/** Shows the selection's constants. While it has none, the last one shown stays. */
export default function WeightsTab({ session }: { session: Session }) {
  const { stage } = session;
  const selection = stage.selection.value;
  const subgraph = session.drawnSubgraph.value;
  const scope = { subgraph, is_before: selection?.side === 'before' && stage.frame.value?.mode === 'step' };
  const constants = useAnswer(session, 'constants', scope);
  const selected = useAnswer(session, 'constantsAt', scope, selection ? subjectOf(selection) : 'subgraph');
  const [wanted, setWanted] = useState<{ subgraph: number; index: number }>();
  const [isDequantizing, setDequantizing] = useState(false);
  const show = (index: number): void => setWanted({ subgraph, index });

  const all = constants.value ?? [];
  const operands = selected.value ?? [];
  const kept = wanted?.subgraph === subgraph ? all.find(({ index }) => index === wanted.index) : undefined;
  const shown = operands.some(({ index }) => index === kept?.index)
    ? kept
    : (largestOf(all, operands) ?? kept ?? all[0]);
  const isSettled = !constants.isStale && !selected.isStale;
  useEffect(() => {
    if (isSettled && shown) show(shown.index);
  }, [isSettled, shown?.index]);

  if (!constants.value || !selected.value) return null;
  if (!shown) return <p class="weights-message muted">This subgraph has no constants.</p>;
  return (
    <div class="weights">
      <ConstantList
        constants={all}
        chosen={all.indexOf(shown)}
        onChoose={({ index }) => {
          show(index);
          stage.reveal({ kind: 'tensor', id: index, side: selection?.side ?? 'after' });
        }}
      />
      <ConstantView
        session={session}
        scope={scope}
        index={shown.index}
        operands={operands}
        isDequantizing={isDequantizing}
        onShow={show}
        onDequantize={setDequantizing}
      />
    </div>
  );
}

/** `constants` has the largest first. */
function largestOf(constants: Constant[], operands: ConstantOperand[]): Constant | undefined {
  const indices = new Set(operands.map(({ index }) => index));
  return constants.find(({ index }) => indices.has(index));
}
