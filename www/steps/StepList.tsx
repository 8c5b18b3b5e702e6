import { useSignal } from '@preact/signals';
import { ExplainButton } from '../passes/PassCard';
import type { Group } from '../state/search';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { counted, grouped } from '../ui/text';
import { VirtualList } from '../ui/VirtualList';
import { CheckNote } from './CheckNote';
import { SkippedSteps } from './SkippedSteps';
import './steps.css';

/** A longer group starts folded, unless it holds the step that is shown. */
const MOST_UNFOLDED = 3;

/** Step 0 is inference. A group of one step has no heading. */
type Row = { step: number; isNested: boolean } | { group: Group; isOpen: boolean };

export function StepList({ session }: { session: Session }) {
  const search = session.search.value;
  const view = session.timeline.destination.value;
  const toggled = useSignal<ReadonlyMap<string, boolean>>(new Map());
  const holdsView = ({ first, last }: Group): boolean => !!view && first <= view.step && view.step <= last;
  const isWholePass = !!view && view.step - view.since > 1;

  const rows: Row[] = [{ step: 0, isNested: false }];
  let chosen = view?.mode === 'inference' ? 0 : null;
  for (const group of search.groups.value) {
    const { first, last } = group;
    const isNested = last > first;
    const isOpen =
      !isNested || (toggled.value.get(keyOf(group)) ?? (sizeOf(group) <= MOST_UNFOLDED || holdsView(group)));
    if (holdsView(group)) chosen = rows.length;
    if (isNested) rows.push({ group, isOpen });
    for (let step = first; isOpen && step <= last; step++) {
      if (step === view?.step && !isWholePass) chosen = rows.length;
      rows.push({ step, isNested });
    }
  }

  const choose = (index: number): void =>
    session.navigate((timeline) => {
      const row = rows[index];
      if ('group' in row) timeline.goToWholePass(row.group.first);
      else if (row.step === 0) timeline.showInference();
      else timeline.goTo(row.step);
    });
  const toggle = (index: number): void => {
    const row = rows[index];
    if ('group' in row) toggled.value = new Map(toggled.value).set(keyOf(row.group), !row.isOpen);
  };

  return (
    <>
      <SkippedSteps session={session} />
      <VirtualList
        label="Steps"
        count={rows.length}
        chosen={chosen}
        rowHeight={66}
        onChoose={choose}
        onToggle={toggle}
      >
        {(index) => {
          const row = rows[index];
          if ('group' in row) return <GroupRow {...row} session={session} onToggle={() => toggle(index)} />;
          return row.step === 0 ? <InferenceRow /> : <StepRow {...row} session={session} />;
        }}
      </VirtualList>
    </>
  );
}

const keyOf = ({ pass, first }: Group): string => `${pass} ${first}`;
const sizeOf = ({ first, last }: Group): number => last - first + 1;

function InferenceRow() {
  return (
    <div class="entry">
      <span class="entry-number">0</span>
      <strong>Shape and type inference</strong>
      <p>What the file stores, beside what follows from its inputs</p>
    </div>
  );
}

function GroupRow(props: { group: Group; isOpen: boolean; session: Session; onToggle: () => void }) {
  const { group, isOpen, session, onToggle } = props;
  return (
    <div class="entry entry-group">
      <IconButton icon="next" label={`Steps of ${group.pass}`} isExpanded={isOpen} onClick={onToggle} />
      <div class="entry-head">
        <strong>{group.pass}</strong>
        <span class="count" title={counted(sizeOf(group), 'step')}>
          {grouped(sizeOf(group))}
        </span>
        <span class="spacer" />
        <ExplainButton pass={group.pass} />
      </div>
      <p class="entry-head">
        {grouped(group.first)}–{grouped(group.last)}
        <CheckNote checks={session.search.value.checks} first={group.first} last={group.last} />
      </p>
    </div>
  );
}

function StepRow({ step, isNested, session }: { step: number; isNested: boolean; session: Session }) {
  const { steps, checks } = session.search.value;
  const { pass, summary } = steps.value[step - 1];
  return (
    <div class={isNested ? 'entry entry-nested' : 'entry'}>
      <span class="entry-number">{step}</span>
      {!isNested && (
        <div class="entry-head">
          <strong>{pass}</strong>
          <span class="spacer" />
          <ExplainButton pass={pass} />
        </div>
      )}
      <p>{summary}</p>
      <p class="entry-head">
        <CheckNote checks={checks} first={step} last={step} />
        <span class="spacer" />
        <button
          type="button"
          class="link entry-action"
          aria-label={`Skip step ${step}`}
          onClick={() => session.rewrites.skip(step)}
        >
          Skip
        </button>
      </p>
    </div>
  );
}
