import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { ModelInput } from '../../lib';
import { isSameInput, nameOfInput } from '../../state/assumptions';
import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';
import './inputs.css';

interface Props {
  input: ModelInput;
  session: Session;
}

/** A field for an input's shape. Enter applies what was typed and Esc reverts it, and both move the focus out. */
export function ShapeField({ input, session: { assumptions } }: Props) {
  const noteId = useId();
  const frame = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const text = assumptions.typedFor(input) ?? input.shape;
  const last = assumptions.lastResize.value;
  const refusal = isSameInput(last?.input, input) && last?.shape === text ? last.refusal : undefined;
  const isEdited = text !== input.shape;

  // A refused shape needs correcting, so the field takes the focus again.
  useLayoutEffect(() => {
    if (refusal && document.activeElement === frame.current) field.current?.focus();
  }, [last]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Escape') assumptions.type(input, input.shape);
    else if (event.key !== 'Enter') return;
    else if (isEdited) assumptions.resize(input, text);
    event.preventDefault();
    frame.current?.focus();
  }

  return (
    <div ref={frame} class="shape-field" tabIndex={-1}>
      <div class="shape-box" data-resized={input.is_resized}>
        <input
          ref={field}
          type="text"
          value={text}
          data-dynamic={input.is_dynamic}
          aria-label={`Shape of ${nameOfInput(input)}`}
          aria-invalid={refusal !== undefined}
          aria-describedby={noteId}
          title="Try another size: numbers or names, such as 1x224x224x3 or N,H,W,3"
          spellcheck={false}
          autocomplete="off"
          autocapitalize="off"
          enterkeyhint="go"
          onInput={({ currentTarget }) => assumptions.type(input, currentTarget.value)}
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
