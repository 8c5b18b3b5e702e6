import { useRef, useState } from 'preact/hooks';
import type { Edit, EditFile } from '../../lib';
import type { Session } from '../../state/session';
import { Refusal } from '../../views/editing/EditButton';

interface Props {
  session: Session;
  label: string;
  title: string;
  toEdit(file: EditFile): Edit;
}

/** A button that asks for a file, and makes an edit with it. */
export function FileButton({ session, label, title, toEdit }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  const [refusal, setRefusal] = useState<string>();
  function onAnswer(cause?: string): boolean {
    setRefusal(cause);
    return picker.current !== null;
  }
  function onChange({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    const file = currentTarget.files?.[0];
    if (file) session.edits.add(() => toEdit({ name: file.name }), onAnswer, file);
    // Without this reset, picking the same file again would fire no change event.
    currentTarget.value = '';
  }
  return (
    <>
      <button
        type="button"
        class="button button-small"
        title={title}
        data-once
        onClick={() => picker.current?.click()}
      >
        {label}
      </button>
      <input ref={picker} type="file" aria-label={label} hidden onChange={onChange} />
      <Refusal cause={refusal} />
    </>
  );
}
