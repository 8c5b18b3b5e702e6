import { useSignal } from '@preact/signals';
import { useId, useLayoutEffect } from 'preact/hooks';
import { isSameInput } from '../state/assumptions';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { reference } from '../ui/text';
import type { ModelInput } from '../wasm/fuselens';
import './inputs.css';

/** An input's shape. Enter applies what was typed, and Esc takes it back. */
export function ShapeField({ input, session: { assumptions } }: { input: ModelInput; session: Session }) {
  const noteId = useId();
  const name = input.name || reference('t', input.id, input.subgraph);
  const text = useSignal(input.shape);
  const submitted = useSignal<string | null>(null);
  const last = assumptions.lastResize.value;
  const refusal =
    text.value === submitted.value && isSameInput(last?.input, input) ? last?.refusal : undefined;
  const isEdited = text.value !== input.shape;

  const revert = (): void => {
    text.value = input.shape;
  };
  // What was typed for one input outlasts the resize of another.
  useLayoutEffect(revert, [input.shape]);
  useLayoutEffect(() => {
    if (isSameInput(last?.input, input) && !last?.refusal) revert();
  }, [input]);

  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === 'Escape') revert();
    if (key !== 'Enter' || text.value === input.shape) return;
    submitted.value = text.value;
    assumptions.resize(input, text.value);
  }

  return (
    <div class="shape-field">
      <div class="shape-box" data-resized={input.is_resized}>
        <input
          type="text"
          value={text.value}
          aria-label={`Shape of ${name}`}
          aria-invalid={refusal !== undefined}
          aria-describedby={noteId}
          title="Try another size: numbers or names, such as 1x224x224x3 or N,H,W,3"
          spellcheck={false}
          autocomplete="off"
          autocapitalize="off"
          enterkeyhint="go"
          onInput={({ currentTarget }) => {
            text.value = currentTarget.value;
          }}
          onKeyDown={onKeyDown}
        />
        {isEdited && <kbd>Enter</kbd>}
        {input.is_resized && (
          <IconButton
            icon="reset"
            label={`Reset to ${input.stored_shape}`}
            onClick={() => assumptions.resize(input)}
          />
        )}
      </div>
      <p id={noteId} class="shape-refusal" aria-live="polite">
        {refusal}
      </p>
    </div>
  );
}
