import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './Icon';

interface Props {
  title: string;
  note: string;
  /** Whether the section starts open. It never does in a window so short that the lists below would have no room. */
  isOpen?: boolean;
  children: ComponentChildren;
}

/** A section of the sidebar that can be collapsed. Its children are rendered only while it is open. */
export function Collapsible({ title, note, isOpen = false, children }: Props) {
  const [open, setOpen] = useState(() => isOpen && !matchMedia('(height < 480px)').matches);
  const fold = useRef<HTMLDetailsElement>(null);
  const wasOpen = useRef(open);
  // In a small window, the section that just opened may lie out of view.
  useLayoutEffect(() => {
    if (open && !wasOpen.current) fold.current?.scrollIntoView({ block: 'nearest' });
    wasOpen.current = open;
  }, [open]);
  return (
    <details
      ref={fold}
      class="fold"
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <Icon name="next" />
        <h2 class="heading">{title}</h2>
        <span class="muted">{note}</span>
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
