import type { Session } from '../../state/session';
import { Icon, IconButton } from '../../ui/Icon';
import { useKeys } from '../../ui/keys';
import { formatNumber, pluralize } from '../../ui/text';
import { CheckNote } from './CheckNote';
import { STEP_KEYS } from './keys';
import { StepSavings } from './Savings';
import '../../ui/playback.css';

export function PlaybackBar({ session }: { session: Session }) {
  const actions = {
    nextStep: () => session.navigate((timeline) => timeline.move(1)),
    previousStep: () => session.navigate((timeline) => timeline.move(-1)),
    nextPass: () => session.navigate((timeline) => timeline.moveByPass(1)),
    previousPass: () => session.navigate((timeline) => timeline.moveByPass(-1)),
    firstStep: () => session.navigate((timeline) => timeline.goTo(0)),
    lastStep: () => session.navigate((timeline) => timeline.goToEnd()),
    play: () => session.togglePlay(),
  };
  useKeys(STEP_KEYS, actions);
  const { steps, isSettled } = session.search.value;
  const count = steps.value.length;
  const step = session.timeline.step.value;
  const shown = session.display.frame.value?.step ?? 0;
  const isPlaying = session.isPlaying.value;
  return (
    <footer class="playback">
      <div class="playback-buttons">
        <IconButton icon="first" label="First step" shortcut="Home" onClick={actions.firstStep} />
        <IconButton
          icon="back"
          label="Previous pass"
          shortcut="Shift+←"
          isDisabled={step === 0}
          onClick={actions.previousPass}
        />
        <IconButton
          icon="previous"
          label="Previous step"
          shortcut="←"
          isDisabled={step === 0}
          onClick={actions.previousStep}
        />
        <IconButton
          icon={isPlaying ? 'pause' : 'play'}
          label={isPlaying ? 'Pause' : 'Play'}
          shortcut="P"
          isDisabled={isSettled.value && count === 0}
          onClick={actions.play}
        />
        <IconButton
          icon="next"
          label="Next step"
          shortcut="→"
          isDisabled={session.timeline.isAtEnd.value}
          onClick={actions.nextStep}
        />
        <IconButton
          icon="forward"
          label="Next pass"
          shortcut="Shift+→"
          isDisabled={session.timeline.isAtEnd.value}
          onClick={actions.nextPass}
        />
        <IconButton icon="last" label="Last step" shortcut="End" onClick={actions.lastStep} />
      </div>
      <input
        type="range"
        class="wide-only"
        data-leaves-keys
        aria-label="Step"
        max={count}
        value={step ?? count}
        disabled={count === 0}
        onInput={({ currentTarget }) =>
          session.navigate((timeline) => timeline.goTo(currentTarget.valueAsNumber))
        }
      />
      <span class="playback-position">
        Step {formatNumber(shown)} of {formatNumber(count)}
        {!isSettled.value && '…'}
      </span>
      <p class="playback-sentence" aria-live="polite">
        <Sentence session={session} />
      </p>
      <Outcome session={session} />
    </footer>
  );
}

function Outcome({ session }: { session: Session }) {
  const { steps, checks, start } = session.search.value;
  const frame = session.display.frame.value;
  // Once the steps are found again, the old picture's step number may mean another step.
  if (!frame || session.display.isOutdated.value || !steps.value[frame.step - 1]) return null;
  // An edit changes the results on purpose, so it has no check.
  if (frame.step <= start) return null;
  return (
    <>
      <StepSavings session={session} first={frame.since + 1} last={frame.step} />
      <div class="playback-outcome">
        <CheckNote checks={checks} first={frame.since + 1} last={frame.step} />
        {frame.step - frame.since === 1 && (
          <button
            type="button"
            class="button"
            data-once
            title="Replay the rest without this step"
            onClick={() => session.skips.skip(frame.step)}
          >
            Skip
          </button>
        )}
      </div>
    </>
  );
}

function Sentence({ session }: { session: Session }) {
  const { steps, blocked, isSettled, start: editSteps } = session.search.value;
  const frame = session.display.frame.value;
  const step = frame && steps.value[frame.step - 1];
  if (session.timeline.step.value === null) return <>Finding steps…</>;
  if (step) {
    const count = frame.step - frame.since;
    const harms = session.search.value.harmsOf(frame.since + 1, frame.step);
    const isEdit = step.edit !== undefined;
    const about = isEdit
      ? steps.value[frame.since]?.summary
      : session.passes.find(({ name }) => name === step.pass)?.summary;
    return (
      <>
        <code class={isEdit ? 'tag edit-tag' : 'tag'}>
          {isEdit && <Icon name="edit" />}
          {step.pass}
        </code>{' '}
        {harms.length > 0 && (
          <span class="tag harm-tag" data-tone="warning" title={harms.join('\n')}>
            {isEdit ? pluralize(harms.length, 'warning') : 'harms a device'}
          </span>
        )}{' '}
        {count > 1 ? `${pluralize(count, 'step')} at once. ${about}` : step.summary}
      </>
    );
  }
  if (frame?.mode === 'inference')
    return <>The shapes and types that the file stores, beside those inferred from its inputs.</>;
  const isResized = (frame?.inputs ?? session.assumptions.inputs.value).some((input) => input.is_resized);
  const start = isResized ? 'The model at the size you gave.' : 'The model as opened.';
  if (editSteps > 0)
    return (
      <>
        {start} Your edits follow: press <kbd>→</kbd> to walk through them.
      </>
    );
  if (!isSettled.value) return <>{start}</>;
  if (steps.value.length === 0) {
    const hint = blocked.value?.length ? ' See Not applied for what is in their way.' : '';
    return <>{`${start} None of the ticked passes applies to it.${hint}`}</>;
  }
  return (
    <>
      {start} Press <kbd>→</kbd> to walk through {pluralize(steps.value.length, 'rewrite')}.
    </>
  );
}
