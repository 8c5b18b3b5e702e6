import { useState } from 'preact/hooks';
import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { Icon, IconButton } from '../../ui/Icon';
import { formatNumber, pluralize } from '../../ui/text';
import { Harms } from './Harms';
import { type Row, sizeOf } from './rows';

/** The step of an edit, or the heading of an edit that made several. */
export function EditRow({ row, session, onToggle }: { row: Row; session: Session; onToggle: () => void }) {
  const { steps } = session.search.value;
  const { first, last } = 'group' in row ? row.group : { first: row.step, last: row.step };
  const { pass, summary, edit = 0 } = steps.value[first - 1];
  const request = session.edits.list.value[edit];
  // The refusal holds for the list of edits that it was given for.
  const [refused, setRefused] = useState<{ cause?: string; list: unknown }>();
  const isNested = 'step' in row && row.isNested;
  const isUnfolded = 'group' in row && row.isOpen;

  function remove({ currentTarget }: { currentTarget: HTMLElement }): void {
    const list = session.edits.list.value;
    session.edits.remove(request, (cause) => {
      setRefused({ cause, list });
      if (!cause) currentTarget.closest<HTMLElement>('.list')?.focus();
      return currentTarget.isConnected;
    });
  }

  return (
    <div class={`entry entry-edit ${isNested ? 'entry-nested' : 'group' in row ? 'entry-group' : ''}`}>
      {'group' in row ? (
        <IconButton icon="next" label={`Steps of ${pass}`} isExpanded={row.isOpen} onClick={onToggle} />
      ) : (
        <span class="entry-number">{first}</span>
      )}
      {!isNested && (
        <div class="entry-head">
          <strong class="tag edit-tag">
            <Icon name="edit" />
            <span class="unseen">Edit: </span>
            {pass}
          </strong>
          {'group' in row && (
            <span class="count" title={pluralize(sizeOf(row.group), 'step')}>
              {formatNumber(sizeOf(row.group))}
            </span>
          )}
          <span class="spacer" />
          <button
            type="button"
            class="link entry-action"
            data-once
            aria-label={`Remove edit ${edit + 1}`}
            title="Replay the rest without this edit"
            onClick={remove}
          >
            Remove
          </button>
        </div>
      )}
      {!isUnfolded && (
        <p>
          <Breakable text={summary} />
        </p>
      )}
      {!isUnfolded && <Harms session={session} first={first} last={last} />}
      {refused?.cause && refused.list === session.edits.list.value && (
        <p class="refusal" role="alert">
          {refused.cause}
        </p>
      )}
    </div>
  );
}
