import { batch } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';
import { dismissFailure, type Failure, failure, shownModel, showStart } from '../state/screen';
import { Callout, type Notice } from '../ui/Callout';
import './failure.css';

/** Says that a file did not open, above the model or the comparison that stays on screen. */
export function FailureNotice({ failed }: { failed: Failure }) {
  const model = shownModel.value;
  useLayoutEffect(() => {
    if (!model) return;
    // The notice is dismissed once the user goes on working with the open model.
    const { timeline, settings, saving } = model.session;
    const stops = [timeline.destination, settings, saving.request].map((activity) => {
      const before = activity.peek();
      return activity.subscribe((now) => now && now !== before && dismissFailure());
    });
    return () => {
      for (const stop of stops) stop();
    };
  }, [model, failed]);
  useLayoutEffect(() => {
    // The notice lies on top of the page, so it takes Esc before anything beneath it.
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== 'Escape') return;
      event.preventDefault();
      dismissFailure();
    };
    addEventListener('keydown', onKeyDown, { capture: true });
    return () => removeEventListener('keydown', onKeyDown, { capture: true });
  }, []);
  const hasOwnPicker = failed.bundle?.file === model?.bundle?.file;
  return (
    <section class="failure" aria-label="A file that did not open">
      <Callout
        tone="error"
        title={failed.title}
        lines={[failed.cause]}
        action={failed.bundle && !hasOwnPicker ? offerOtherModels(failed) : undefined}
        onDismiss={dismissFailure}
      />
    </section>
  );
}

/** Offers to go to the start page, which shows the failure with a picker for the file's other models. */
function offerOtherModels(failed: Failure): Notice['action'] {
  const run = (): void =>
    batch(() => {
      showStart();
      failure.value = failed;
    });
  return { label: 'Choose another of its models', run };
}
