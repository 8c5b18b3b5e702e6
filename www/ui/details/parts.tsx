import { useSignal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import type { Operand, Property, TensorSummary } from '../../lib';
import { formatNumber } from '../text';
import './details.css';

/** Where the details can lead. */
export interface Links {
  select(kind: 'node' | 'tensor', id: number): void;
  step(step: number): void;
  /** Selects a node of the model that the passes start from. */
  original(node: number): void;
  /** Opens a subgraph that a node runs. */
  enter(callee: number, node: number): void;
  /** Like `select`, in any subgraph. */
  reveal(subgraph: number, kind: 'node' | 'tensor', id: number): void;
}

/** What features add to the details of an operator or a tensor. `Slots` in the registry says where each goes. */
export type Extras = Partial<Record<'header' | 'links' | 'top' | 'bottom', ComponentChildren>>;

const ROWS_AT_A_TIME = 50;

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section aria-label={title}>
      <h3 class="heading">{title}</h3>
      {children}
    </section>
  );
}

export function Link({ onClick, children }: { onClick: () => void; children: ComponentChildren }) {
  return (
    <button type="button" class="link" onClick={onClick}>
      {children}
    </button>
  );
}

/** A titled list, or nothing if it is empty. */
export function Rows<Item>(props: {
  title: string;
  items: Item[];
  children: (item: Item) => ComponentChildren;
}) {
  if (props.items.length === 0) return null;
  return (
    <Section title={props.title}>
      <ShowMoreList items={props.items}>{props.children}</ShowMoreList>
    </Section>
  );
}

/** The first of a long list's items, and a link that shows more. */
export function useShowMore<Item>(items: Item[], first = ROWS_AT_A_TIME): [Item[], ComponentChildren] {
  const limit = useSignal(first);
  const showMore = (): void => {
    limit.value *= 4;
  };
  const link = <Link onClick={showMore}>Show more of {formatNumber(items.length)}</Link>;
  return [items.slice(0, limit.value), items.length > limit.value && link];
}

/** A tensor can have thousands of readers, so a list grows on request. */
export function ShowMoreList<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (item: Item) => ComponentChildren;
}) {
  const [shown, more] = useShowMore(items);
  if (items.length === 0) return null;
  return (
    <>
      <ul class="rows">
        {shown.map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function Properties({ title, properties }: { title: string; properties: Property[] }) {
  if (properties.length === 0) return null;
  return (
    <Section title={title}>
      <dl class="properties">
        {properties.map(({ name, value }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value || '–'}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

export function Warnings({ lines }: { lines: string[] }) {
  return lines.map((line) => (
    <p key={line} class="caution">
      {line}
    </p>
  ));
}

export function TensorType({ tensor }: { tensor: TensorSummary }) {
  return (
    <span class="tensor-type">
      <b>{tensor.shape}</b> <span class="muted">{tensor.dtype}</span>{' '}
      {!tensor.is_inferred && <span class="tag tag-warning">not inferred</span>}{' '}
      {tensor.may_be_stale && <span class="tag tag-warning">possibly stale</span>}
    </span>
  );
}

export function Operands({ title, operands, links }: { title: string; operands: Operand[]; links: Links }) {
  return (
    <Rows title={title} items={operands}>
      {(operand) => <OperandRow {...operand} links={links} />}
    </Rows>
  );
}

export function OperandRow({ role, tensor, links }: Operand & { links: Links }) {
  return (
    <>
      <div class="operand-head">
        <span>{role}</span> {tensor ? <TensorType tensor={tensor} /> : <span class="muted">omitted</span>}
      </div>
      {tensor && (
        <Link onClick={() => links.select('tensor', tensor.id)}>
          <span class="clamped" title={tensor.name}>
            {tensor.display_name}
          </span>
        </Link>
      )}
      {tensor?.preview && <code>= {tensor.preview}</code>}
      {tensor?.quantization && <span class="muted">{tensor.quantization}</span>}
    </>
  );
}
