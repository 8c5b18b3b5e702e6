import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Edit } from '../../lib';
import type { Session } from '../../state/session';
import { Refusal } from '../../views/editing/EditButton';

/** What the forms of one panel share. */
export interface Editing {
  session: Session;
  /** The core's answer that the fields show. Text that was applied stays in its field until the next answer. */
  answer: unknown;
}

export interface Field {
  label: string;
  value: string;
  choices?: readonly string[];
  placeholder?: string;
  /** Whether it may hold several lines. Shift+Enter then starts a new one. */
  isLong?: boolean;
  /** Given the text of every field, says whether this one has a use. */
  isShown?(texts: readonly string[]): boolean;
}

interface Props {
  editing: Editing;
  /** Needed only where the fields' labels do not say what the form does. */
  title?: string;
  hint?: string;
  fields: readonly Field[];
  /** Gives the edit, or else why these texts make none. */
  toEdit(texts: readonly string[]): Edit | string;
}

interface Draft {
  texts: readonly string[];
  status: 'typed' | 'waiting' | 'applied';
  refusal?: string;
}

/** The fields of one edit. Enter or Apply makes it, and Esc takes back what was typed and leaves the field. */
export function EditForm({ editing: { session, answer }, title, hint, fields, toEdit }: Props) {
  const refusalId = useId();
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState<Draft | null>(null);
  const texts = draft?.texts ?? fields.map(({ value }) => value);
  const isChanged = fields.some(({ value }, index) => value !== texts[index]);
  const canApply = draft?.status === 'typed' && isChanged;

  function apply(): void {
    if (!canApply) return;
    const waiting: Draft = { texts, status: 'waiting' };
    setDraft(waiting);
    // The Apply button goes away, and would take the keyboard's focus with it.
    if (document.activeElement?.matches('[type=submit]') && form.current?.contains(document.activeElement))
      form.current.querySelector<HTMLElement>('input, select, textarea')?.focus();
    session.edits.add(
      () => toEdit(texts),
      (refusal) => {
        setDraft((now) =>
          now === waiting ? { texts, status: refusal ? 'typed' : 'applied', refusal } : now,
        );
        return form.current !== null;
      },
    );
  }

  useLayoutEffect(() => setDraft((now) => (now?.status === 'applied' ? null : now)), [answer]);
  useLayoutEffect(() => {
    session.edits.drafts.add(apply);
    return () => session.edits.drafts.delete(apply);
  });

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === 'Escape') {
      if (draft?.status === 'typed') setDraft(null);
      form.current?.focus();
    } else if (event.key === 'Enter' && !event.shiftKey) {
      // With nothing to apply, Enter may open a list.
      if (!canApply && event.target instanceof HTMLSelectElement) return;
      apply();
    } else return;
    event.preventDefault();
  }

  const control = ({ choices, placeholder, isLong }: Field, index: number) => {
    const shared = {
      value: texts[index],
      'aria-invalid': draft?.refusal !== undefined,
      'aria-describedby': draft?.refusal && refusalId,
      onKeyDown,
      onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
        setDraft({
          texts: texts.map((text, at) => (at === index ? currentTarget.value : text)),
          status: 'typed',
        }),
    };
    if (choices?.length) {
      const all = new Set([...choices, fields[index].value]);
      return (
        <select {...shared}>
          {[...all].map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      );
    }
    const text = { placeholder, spellcheck: false, autocomplete: 'off', autocapitalize: 'off' } as const;
    return isLong ? <textarea rows={2} {...shared} {...text} /> : <input type="text" {...shared} {...text} />;
  };

  return (
    <form
      ref={form}
      class="edit-form"
      aria-label={title}
      tabIndex={-1}
      onSubmit={(event) => {
        event.preventDefault();
        apply();
      }}
    >
      {title && <h4>{title}</h4>}
      {hint && <p class="muted">{hint}</p>}
      {fields.map(
        (field, index) =>
          (field.isShown?.(texts) ?? true) && (
            // biome-ignore lint/a11y/noLabelWithoutControl: `control` makes it
            <label key={field.label}>
              <span>{field.label}</span>
              {control(field, index)}
            </label>
          ),
      )}
      {canApply && (
        <button type="submit" class="button button-small button-primary">
          Apply
        </button>
      )}
      <Refusal id={refusalId} cause={draft?.refusal} />
    </form>
  );
}
