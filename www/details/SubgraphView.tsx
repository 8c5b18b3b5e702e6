import { counted } from '../ui/text';
import type { SubgraphDetails } from '../wasm/fuselens';
import { type Links, Operands, Section } from './parts';

export function SubgraphView({ subgraph, links }: { subgraph: SubgraphDetails; links: Links }) {
  return (
    <>
      <header>
        <h2>{subgraph.name || 'Unnamed'}</h2>
        <p class="muted">
          #{subgraph.index} · {counted(subgraph.operators, 'operator')}
        </p>
        {subgraph.signatures.length > 0 && <p class="muted">Signatures: {subgraph.signatures.join(', ')}</p>}
      </header>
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
