import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './Icon';

interface Props {
  title: string;
  note: string;
  /** At first. */
  isOpen?: boolean;
  children: ComponentChildren;
}

/** A section of the sidebar that folds away. What is folded is not rendered. */
export function Fold({ title, note, isOpen = false, children }: Props) {
  const [open, setOpen] = useState(isOpen);
  return (
    <details class="fold" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="next" />
        <h2 class="heading">{title}</h2>
        <span class="muted">{note}</span>
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
