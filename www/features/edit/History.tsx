import type { Session } from '../../state/session';
import { IconButton } from '../../ui/Icon';
import { handleKeyOutsideFields } from '../../ui/keys';
import { pluralize } from '../../ui/text';
import { useWindowEvent } from '../../ui/useWindowEvent';
import { copyCommand } from './copyCommand';
import { EDIT_KEYS } from './keys';

/** These undo their own text. */
const TEXT_FIELDS = 'textarea, input:not([type=checkbox], [type=range], [type=file])';

export function UndoButtons({ session: { edits } }: { session: Session }) {
  const actions = { undo: () => edits.undo(), redo: () => edits.redo() };
  useWindowEvent('keydown', (event) => {
    if (!(event.target instanceof Element && event.target.matches(TEXT_FIELDS)))
      handleKeyOutsideFields(event, EDIT_KEYS, actions);
  });
  return (
    <div class="edit-undo">
      <IconButton
        icon="undo"
        label="Undo"
        shortcut="Ctrl+Z"
        isDisabled={!edits.canUndo.value}
        onClick={actions.undo}
      />
      <IconButton
        icon="redo"
        label="Redo"
        shortcut="Ctrl+Shift+Z"
        isDisabled={!edits.canRedo.value}
        onClick={actions.redo}
      />
    </div>
  );
}

export function EditCount({ session }: { session: Session }) {
  const { list, areUnsaved } = session.edits;
  return (
    <p class="edit-count">
      <span>
        <b>{pluralize(list.value.length, 'edit')}</b>
        <span class="muted">, {areUnsaved.value ? 'not saved' : 'saved'}</span>
      </span>
      <button type="button" class="link" data-once onClick={() => copyCommand(session)}>
        Copy as command
      </button>
    </p>
  );
}
