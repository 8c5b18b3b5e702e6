import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { OnAnswer } from '../../state/edits';
import './editing.css';

interface Props {
  /** Asks for the edit. */
  run(onAnswer: OnAnswer): void;
  /** What the button would do. A refusal is forgotten once this changes. */
  subject?: unknown;
  title?: string;
  class?: string;
  /** Unlike `disabled`, this keeps the keyboard's focus on the button. */
  isDisabled?: boolean;
  /** Whether the edit takes the button away, so that the keyboard's focus must go to the panel around it. */
  isSpent?: boolean;
  children: ComponentChildren;
}

/** A button that makes an edit, followed by the cause if that was refused. */
export function EditButton({
  run,
  subject,
  title,
  class: look = 'button button-small',
  isDisabled,
  isSpent,
  children,
}: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const [outcome, setOutcome] = useState<{ subject: unknown; refusal?: string } | 'waiting'>();
  const onClick = (): void => {
    if (isDisabled || outcome === 'waiting') return;
    setOutcome('waiting');
    run((refusal) => {
      setOutcome({ subject, refusal });
      if (!refusal && isSpent && document.activeElement === button.current)
        button.current?.parentElement?.closest<HTMLElement>('[tabindex]')?.focus();
      return button.current !== null;
    });
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        class={look}
        title={title}
        data-once
        aria-busy={outcome === 'waiting'}
        aria-disabled={isDisabled}
        onClick={onClick}
      >
        {children}
      </button>
      {typeof outcome === 'object' && outcome.subject === subject && <Refusal cause={outcome.refusal} />}
    </>
  );
}

const bringIntoView = (element: HTMLElement | null): void => {
  element?.scrollIntoView({ block: 'nearest' });
};

export function Refusal({ id, cause }: { id?: string; cause?: string }) {
  if (!cause) return null;
  return (
    <p id={id} ref={bringIntoView} class="edit-refusal" role="alert">
      {cause}
    </p>
  );
}
