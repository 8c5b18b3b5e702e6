import type { SubgraphCall, SubgraphDetails } from '../../lib';
import { pluralize } from '../text';
import { Link, type Links, Operands, Rows, Section } from './parts';

interface Props {
  subgraph: SubgraphDetails;
  calls: SubgraphCall[];
  links: Links;
}

export function SubgraphView({ subgraph, calls, links }: Props) {
  return (
    <>
      <header>
        <h2>{subgraph.name || 'Unnamed'}</h2>
        <p class="muted">
          Subgraph {subgraph.index} · {pluralize(subgraph.operators, 'operator')}
        </p>
        {subgraph.signatures.length > 0 && <p class="muted">Signatures: {subgraph.signatures.join(', ')}</p>}
      </header>
      <Rows title="Run by" items={calls.filter((call) => call.callee === subgraph.index)}>
        {({ caller, node, role }) => (
          <>
            <Link onClick={() => links.reveal(caller, 'node', node.id)}>{node.label}</Link>
            <span class="muted"> as {role}</span>
          </>
        )}
      </Rows>
      <Operands title="Inputs" operands={subgraph.inputs} links={links} />
      <Operands title="Outputs" operands={subgraph.outputs} links={links} />
      {subgraph.description && (
        <Section title="The model's description">
          <p>{subgraph.description}</p>
        </Section>
      )}
    </>
  );
}
