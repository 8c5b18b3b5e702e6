import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { Icon } from '../../ui/Icon';
import './fold.css';

/** The folds that are open, by title. One stays open from one selection to the next. */
const opened = signal<Readonly<Record<string, boolean>>>({});

/** Keeps the forms out of the way of those who only look. */
export function EditFold({ title, children }: { title: string; children: ComponentChildren }) {
  const isOpen = opened.value[title] ?? false;
  const toggle = (): void => {
    opened.value = { ...opened.value, [title]: !isOpen };
  };
  return (
    <section class="edit-fold" aria-label={title}>
      <h3 class="heading">
        <button type="button" aria-expanded={isOpen} onClick={toggle}>
          <Icon name="edit" />
          {title}
          <span class="spacer" />
          <Icon name="next" />
        </button>
      </h3>
      {isOpen && children}
    </section>
  );
}
