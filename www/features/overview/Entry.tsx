import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Content } from '../../lib';
import { Warnings } from '../../ui/details/parts';
import { formatBytes, pluralize } from '../../ui/text';

const LONGEST_INLINE = 40;

export function sizeOf(bytes: number): string {
  return bytes < 10_000 ? pluralize(bytes, 'byte') : formatBytes(bytes);
}

/** A row that expands. Its children are rendered only while it is open. */
export function Disclosure(props: { name: string; note: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {props.name} <span class="muted">{props.note}</span>
      </summary>
      {isOpen && <div class="about-nested">{props.children}</div>}
    </details>
  );
}

/** A metadata entry, or an operator's options. */
export function Entry(props: { name: string; content: Content; children?: ComponentChildren }) {
  const { bytes, rows } = props.content;
  const text = rows.length === 1 && !rows[0].name ? rows[0].value : undefined;
  return (
    <Disclosure name={props.name} note={text && text.length <= LONGEST_INLINE ? text : sizeOf(bytes)}>
      <Tree content={props.content} />
      {props.children}
    </Disclosure>
  );
}

export function Tree({ content: { bytes, first_bytes, rows, error } }: { content: Content }) {
  return (
    <>
      <Warnings lines={error ? [`Not decoded. ${error}`] : []} />
      {rows.length === 0 && bytes > 0 && (
        <p>
          <span class="muted">Starts with</span> <code>{first_bytes}</code>
        </p>
      )}
      <ul class="about-tree">
        {rows.map(({ depth, name, value }, index) => (
          <li key={index} style={{ '--depth': depth }}>
            {name && (value === undefined ? <b>{name}</b> : <span class="muted">{name}</span>)}{' '}
            <span>{value}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
