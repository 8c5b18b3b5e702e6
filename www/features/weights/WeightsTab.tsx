import { useEffect, useState } from 'preact/hooks';
import type { Constant, ConstantOperand } from '../../lib';
import { subjectOf } from '../../state/groups';
import type { Session } from '../../state/session';
import { answererOf, useQuery } from '../../state/useQuery';
import { pluralize } from '../../ui/text';
import { ValueViewer } from '../../views/values/ValueViewer';
import { ConstantList } from './ConstantList';
import { choicesFor } from './state';
import './weights.css';

/** Shows the selection's constants. While the selection has none, the last constant shown stays. */
export default function WeightsTab({ session }: { session: Session }) {
  const { display } = session;
  const selection = display.selection.value;
  const subgraph = session.drawnSubgraph.value;
  const scope = { subgraph, is_before: display.isBeforeSelected.value };
  const constants = useQuery(session, 'constants', scope);
  const selected = useQuery(session, 'constantsAt', scope, selection ? subjectOf(selection) : 'subgraph');
  const choices = choicesFor(session);
  const wanted = choices.constant.value;
  const show = (index: number): void => {
    choices.constant.value = { subgraph, index };
  };
  /** A narrow tab has room for the list or for the values. */
  const [isListing, setListing] = useState(false);

  const { step = 0, since = 0 } = display.frame.value ?? {};
  const holder = { ...answererOf(session), step: scope.is_before ? since : step };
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
  if (!shown) return <p class="viewer-message muted">This subgraph has no constants.</p>;
  return (
    <div class="weights" data-listing={isListing}>
      <button
        type="button"
        class="button weights-switch"
        aria-expanded={isListing}
        onClick={() => setListing(!isListing)}
      >
        {isListing ? 'Values' : pluralize(all.length, 'constant')}
      </button>
      <ConstantList
        subgraph={subgraph}
        constants={all}
        chosen={all.indexOf(shown)}
        onChoose={({ index }, isFinal) => {
          if (isFinal) setListing(false);
          show(index);
          display.reveal({ kind: 'tensor', id: index, side: selection?.side ?? 'after' });
        }}
      />
      <ValueViewer
        session={session}
        holder={holder}
        choices={choices.viewer}
        scope={scope}
        index={shown.index}
        operands={operands}
        onShow={show}
      />
    </div>
  );
}

/** The largest of the operands. `constants` is sorted with the largest first. */
function largestOf(constants: Constant[], operands: ConstantOperand[]): Constant | undefined {
  const indices = new Set(operands.map(({ index }) => index));
  return constants.find(({ index }) => indices.has(index));
}
