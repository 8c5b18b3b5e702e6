import type { Mention, TensorDetails, Values } from '../../lib';
import { Breakable } from '../Breakable';
import { formatId, formatNumber, pluralize } from '../text';
import { type Extras, Link, type Links, Properties, Rows, Section, TensorType, Warnings } from './parts';
import { WhyThisShape } from './WhyThisShape';

interface Props {
  tensor: TensorDetails;
  links: Links;
  extras: Extras;
  subgraph?: number;
}

export function TensorView({ tensor, subgraph, links, extras }: Props) {
  const { summary } = tensor;
  const isAsStored = !tensor.is_computed && !tensor.is_given;
  const facts = [
    formatId('t', summary.id, subgraph),
    ...tensor.roles,
    ...(tensor.bytes ? [pluralize(tensor.bytes, 'byte')] : []),
  ];
  const nodeLink = ({ id, label, role }: Mention) => (
    <>
      <Link onClick={() => links.select('node', id)}>{label}</Link>
      {role && <span class="muted"> as {role}</span>}
    </>
  );
  return (
    <>
      <header>
        <h2 class="tensor-name">
          <Breakable text={summary.display_name} />
        </h2>
        <p class="muted">{facts.join(' · ')}</p>
        {tensor.signature_names.length > 0 && (
          <p class="muted">In signatures: {tensor.signature_names.join(', ')}</p>
        )}
        {extras.header}
        {extras.links}
      </header>
      <Section title="Shape and type">
        <dl class="properties">
          <div>
            <dt>{isAsStored ? 'Stored' : tensor.is_given ? 'Given' : 'Inferred'}</dt>
            <dd>
              <TensorType tensor={summary} />
            </dd>
          </div>
          {!isAsStored && (
            <div>
              <dt>Stored</dt>
              <dd>
                {tensor.stored_shape ?? 'no shape'} <span class="muted">{tensor.stored_dtype}</span>
              </dd>
            </div>
          )}
        </dl>
        <Warnings lines={tensor.caveat ? [tensor.caveat] : []} />
      </Section>
      {extras.top}
      <WhyThisShape derivation={tensor.derivation} links={links} />
      {summary.name && summary.name !== summary.display_name && (
        <Section title="Full name">
          <p class="muted">{summary.name}</p>
        </Section>
      )}
      <Properties title="Quantization" properties={tensor.quantization} />
      <Rows title="Produced by" items={tensor.producer && !tensor.derivation.rule ? [tensor.producer] : []}>
        {nodeLink}
      </Rows>
      <Rows title="Read by" items={tensor.readers}>
        {nodeLink}
      </Rows>
      {tensor.values && (
        <Section title={summary.quantization ? 'Values, not dequantized' : 'Values'}>
          <FirstValues values={tensor.values} />
        </Section>
      )}
      {extras.bottom}
    </>
  );
}

function FirstValues({ values }: { values: Values }) {
  if (values.kind === 'unreadable') return <p class="muted">{values.reason}</p>;
  const { first, count } = values;
  const widest = Math.max(3, ...first.map((value) => value.length));
  return (
    <>
      <code class="values" style={{ '--cell': `${widest}ch` }}>
        {first.map((value, index) => (
          <span key={index}>{value} </span>
        ))}
      </code>
      <p class="muted">
        {count > first.length
          ? `The first ${first.length} of ${formatNumber(count)}`
          : pluralize(count, 'value')}
      </p>
    </>
  );
}
