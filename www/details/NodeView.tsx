import type { ComponentChildren } from 'preact';
import { NodeCost } from '../cost/NodeCost';
import type { Growing } from '../state/growing';
import { reference } from '../ui/text';
import type { NodeDetails, Step } from '../wasm/fuselens';
import { Cautions, Link, type Links, Operands, Properties, Rows } from './parts';

interface Props {
  node: NodeDetails;
  steps?: Growing<Step>;
  links: Links;
  problems: ComponentChildren;
  nearMisses: ComponentChildren;
  subgraph?: number;
}

export function NodeView({ node, subgraph, steps, links, problems, nearMisses }: Props) {
  const origin = node.origin_step;
  return (
    <>
      <header>
        <h2>{node.operator}</h2>
        {node.display_name && <p>{node.display_name}</p>}
        <p class="muted">
          {node.is_custom ? 'Custom' : 'Builtin'} · {reference('op', node.id, subgraph)}
          {node.version !== undefined && ` · version ${node.version}`}
        </p>
        {origin !== undefined && (
          <p class="muted">
            Written by <Link onClick={() => links.step(origin)}>step {origin}</Link>,{' '}
            {steps?.value[origin - 1]?.pass}
          </p>
        )}
        <Cautions lines={node.unknown.map((what) => `Newer than Fuselens knows: ${what}`)} />
        {problems}
      </header>
      {nearMisses}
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
      <NodeCost cost={node.cost} />
      <Operands title="Intermediates" operands={node.intermediates} links={links} />
    </>
  );
}
