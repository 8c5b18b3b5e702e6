import type { NodeDetails, Step } from '../../lib';
import { Breakable } from '../Breakable';
import { formatId } from '../text';
import { type Extras, Link, type Links, Operands, Properties, Rows, Warnings } from './parts';

interface Props {
  node: NodeDetails;
  steps?: readonly Step[];
  links: Links;
  extras: Extras;
  subgraph?: number;
}

export function NodeView({ node, subgraph, steps, links, extras }: Props) {
  const origin = node.origin_step;
  return (
    <>
      <header>
        <h2>{node.operator}</h2>
        {node.display_name && (
          <p>
            <Breakable text={node.display_name} />
          </p>
        )}
        <p class="muted">
          {node.is_custom ? 'Custom' : 'Builtin'} · {formatId('op', node.id, subgraph)}
          {node.version !== undefined && ` · version ${node.version}`}
        </p>
        {origin !== undefined && (
          <p class="muted">
            Written by <Link onClick={() => links.step(origin)}>step {origin}</Link>,{' '}
            {steps?.[origin - 1]?.pass}
          </p>
        )}
        <Warnings lines={node.unknown.map((what) => `Newer than Fuselens knows: ${what}`)} />
        {extras.header}
        {extras.links}
      </header>
      {extras.top}
      <Rows title="Came from" items={node.sources}>
        {({ id, label }) => (
          <Link onClick={() => links.original(id)}>
            <span class="clamped" title={label}>
              {label}
            </span>
          </Link>
        )}
      </Rows>
      <Rows title="Runs" items={node.callees}>
        {({ role, subgraph, name }) => (
          <>
            {role}
            <Link onClick={() => links.enter(subgraph, node.id)}>
              {subgraph}: {name || 'unnamed'}
            </Link>
          </>
        )}
      </Rows>
      <Operands title="Inputs" operands={node.inputs} links={links} />
      <Operands title="Outputs" operands={node.outputs} links={links} />
      <Properties title="Options" properties={node.options} />
      {extras.bottom}
      <Operands title="Intermediates" operands={node.intermediates} links={links} />
    </>
  );
}
