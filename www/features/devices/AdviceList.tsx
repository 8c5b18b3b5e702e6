import type { Action, Fit } from '../../lib';
import { type Chosen, cutOf } from '../../state/cut';
import { openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { FORMAT_NAMES, formatId, pluralize } from '../../ui/text';

interface Button {
  label: string;
  run(): void;
}

/** What would get more of the model onto the device. The steps come first, since they may be all that it takes. */
export function AdviceList({ session, fit }: { session: Session; fit: Fit }) {
  const { steps, isSettled } = session.search.value;
  const later = fit.whole ? 0 : steps.value.length - (session.display.frame.value?.step ?? 0);
  const text = `${isSettled.value ? '' : 'At least '}${pluralize(later, 'later step')} may change this.`;
  const advice: Fit['advice'] =
    later > 0 ? [{ text, action: { kind: 'optimize' } }, ...fit.advice] : fit.advice;
  if (advice.length === 0) return null;
  return (
    <ul class="device-advice" aria-label="What would help">
      {advice.map(({ text, action }, index) => {
        const { label, run } = buttonFor(session, action);
        return (
          <li key={index}>
            <Breakable text={text} />{' '}
            <button type="button" class="link" data-once onClick={run}>
              {label}
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function buttonFor(session: Session, action: Action): Button {
  const goToEnd = (): void => session.navigate((timeline) => timeline.goToEnd());
  switch (action.kind) {
    case 'optimize':
      return { label: 'Go to the last step', run: goToEnd };
    case 'fix_sizes':
      return {
        label: 'Type a size',
        run() {
          goToEnd();
          session.assumptions.askForFixedSize();
        },
      };
    case 'port_type':
      return { label: 'Show the tensor', run: () => session.showTensor(0, action.tensor) };
    case 'cut':
      return { label: 'Show the cut', run: () => void showCut(session, action) };
    case 'target':
      return {
        label: `Switch the target to ${FORMAT_NAMES[action.format]}`,
        run: () => session.chooseTarget(action.format),
      };
  }
}

async function showCut(session: Session, ends: { from: number[]; to: number[] }): Promise<void> {
  const named = async (id: number): Promise<Chosen> => {
    const details = await session.queries.ask('details', [0, { tensor: id }, false]);
    return details?.kind === 'tensor' ? details.summary : { id, name: formatId('t', id) };
  };
  const [from, to] = await Promise.all([ends.from, ends.to].map((ids) => Promise.all(ids.map(named))));
  cutOf(session).choose({ subgraph: 0, from, to });
  if (session.drawnSubgraph.value !== 0) session.navigate((timeline) => timeline.showSubgraph(0));
  openDrawer('cut');
}
