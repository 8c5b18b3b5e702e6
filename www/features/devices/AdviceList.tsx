import { useEffect, useState } from 'preact/hooks';
import type { Action, Fit } from '../../lib';
import { type Chosen, cutOf } from '../../state/cut';
import { openDrawer } from '../../state/panels';
import type { Session } from '../../state/session';
import type { StepSearch } from '../../state/stepSearch';
import { Breakable } from '../../ui/Breakable';
import { FORMAT_NAMES, formatId, formatNumber, pluralize } from '../../ui/text';
import { EditButton } from '../../views/editing/EditButton';
import { iconOf } from './words';

interface Button {
  label: string;
  run(): void;
}

/** The device's verdict after the last step, once that has been found and unless it is on screen. */
function useOutlook(session: Session, { device, whole }: Fit): Fit | undefined {
  const search = session.search.value;
  const last = search.steps.value.length;
  const isWanted = !whole && search.isSettled.value && last > (session.display.frame.value?.step ?? 0);
  const [answer, setAnswer] = useState<{ search: StepSearch; fit: Fit }>();
  useEffect(() => {
    if (!isWanted || answer?.search === search) return;
    const asking = new AbortController();
    void session.queries.ask('fit', [device], asking.signal, last).then((fit) => setAnswer({ search, fit }));
    return () => asking.abort();
  }, [search, isWanted]);
  return isWanted && answer?.search === search ? answer.fit : undefined;
}

function describeGain(now: Fit, last: Fit): string | undefined {
  // A summary also differs where there are merely fewer operators.
  const isLevel = iconOf(last) === iconOf(now) && last.left_to_cpu === now.left_to_cpu;
  if (!isLevel && last.summary !== now.summary) return `After the last step, the model ${last.summary}.`;
  if (last.refused.length >= now.refused.length) return undefined;
  return `The later steps leave ${formatNumber(last.refused.length)} of ${pluralize(now.refused.length, 'blocker')}.`;
}

/** What would get more of the model onto the device. If the steps get all of it there, nothing else is needed. */
export function AdviceList({ session, fit }: { session: Session; fit: Fit }) {
  const outlook = useOutlook(session, fit);
  const advice = outlook?.whole ? [] : [...fit.advice];
  const gain = outlook && describeGain(fit, outlook);
  if (gain) advice.unshift({ text: gain, action: { kind: 'optimize' } });
  if (advice.length === 0) return null;
  return (
    <ul class="device-advice" aria-label="What would help">
      {advice.map(({ text, action, edit }, index) => {
        const { label, run } = buttonFor(session, action);
        return (
          <li key={index}>
            <Breakable text={text} />{' '}
            {edit ? (
              <EditButton
                class="link"
                isSpent
                subject={text}
                run={(onAnswer) => session.edits.add(() => edit, onAnswer)}
              >
                Make this edit
              </EditButton>
            ) : (
              <button type="button" class="link" data-once onClick={run}>
                {label}
              </button>
            )}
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
