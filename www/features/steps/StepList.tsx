import { useSignal } from '@preact/signals';
import { useMemo } from 'preact/hooks';
import type { Session } from '../../state/session';
import type { StepGroup } from '../../state/stepSearch';
import { Breakable } from '../../ui/Breakable';
import { IconButton } from '../../ui/Icon';
import { formatNumber, pluralize } from '../../ui/text';
import { VirtualList } from '../../ui/VirtualList';
import { Slot } from '../registry';
import { CheckNote } from './CheckNote';
import { EditRow } from './EditRow';
import { Harms } from './Harms';
import { keyOf, StepRows, sizeOf } from './rows';
import { StepSavings } from './Savings';
import { SkippedSteps } from './SkippedSteps';
import './steps.css';

export function StepList({ session }: { session: Session }) {
  const search = session.search.value;
  const view = session.timeline.destination.value;
  const toggled = useSignal<ReadonlyMap<string, boolean>>(new Map());
  const groups = search.groups.value;
  const shownGroup = view ? search.groupIndexOf(view.step) : -1;
  // Moving within a group leaves the rows as they are.
  const rows = useMemo(
    () => new StepRows(groups, toggled.value, shownGroup),
    [groups, search.steps.value.length, toggled.value, shownGroup],
  );

  const choose = (index: number): void =>
    session.navigate((timeline) => {
      const row = rows.at(index);
      if ('group' in row) timeline.goToWholePass(row.group.first);
      else if (row.step === 0) timeline.showInference();
      else timeline.goTo(row.step);
    });
  const toggle = (index: number): void => {
    const row = rows.at(index);
    if ('group' in row) toggled.value = new Map(toggled.value).set(keyOf(row.group), !row.isOpen);
  };

  return (
    <>
      <Slot name="stepsHeader" props={{ session }} />
      <SkippedSteps session={session} />
      <VirtualList
        label="Steps"
        count={rows.count}
        chosen={view && rows.indexOf(view)}
        rowHeight={84}
        onChoose={choose}
        onToggle={toggle}
      >
        {(index) => {
          const row = rows.at(index);
          const isEdit =
            'group' in row ? row.group.edit !== undefined : row.step > 0 && row.step <= search.start;
          if (isEdit) return <EditRow row={row} session={session} onToggle={() => toggle(index)} />;
          if ('group' in row) return <GroupRow {...row} session={session} onToggle={() => toggle(index)} />;
          return row.step === 0 ? <InferenceRow /> : <StepRow {...row} session={session} />;
        }}
      </VirtualList>
    </>
  );
}

function InferenceRow() {
  return (
    <div class="entry">
      <span class="entry-number">0</span>
      <strong>Shape and type inference</strong>
      <p>What the file stores, beside what follows from its inputs</p>
    </div>
  );
}

function GroupRow(props: { group: StepGroup; isOpen: boolean; session: Session; onToggle: () => void }) {
  const { group, isOpen, session, onToggle } = props;
  return (
    <div class="entry entry-group">
      <IconButton icon="next" label={`Steps of ${group.pass}`} isExpanded={isOpen} onClick={onToggle} />
      <div class="entry-head">
        <strong>{group.pass}</strong>
        <span class="count" title={pluralize(sizeOf(group), 'step')}>
          {formatNumber(sizeOf(group))}
        </span>
        <span class="spacer" />
        <Slot name="passActions" props={{ pass: group.pass }} />
      </div>
      <StepSavings session={session} first={group.first} last={group.last} />
      {!isOpen && <Harms session={session} first={group.first} last={group.last} />}
      <p class="entry-head">
        {formatNumber(group.first)}–{formatNumber(group.last)}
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
          <Slot name="passActions" props={{ pass }} />
        </div>
      )}
      <p>
        <Breakable text={summary} />
      </p>
      <StepSavings session={session} first={step} last={step} />
      <Harms session={session} first={step} last={step} />
      <p class="entry-head">
        <CheckNote checks={checks} first={step} last={step} />
        <span class="spacer" />
        <button
          type="button"
          class="link entry-action"
          data-once
          aria-label={`Skip step ${step}`}
          onClick={() => session.skips.skip(step)}
        >
          Skip
        </button>
      </p>
    </div>
  );
}
