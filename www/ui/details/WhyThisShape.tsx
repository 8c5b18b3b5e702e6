import type { Derivation } from '../../lib';
import { Link, type Links, OperandRow, Section, ShowMoreList } from './parts';

export function WhyThisShape({ derivation, links }: { derivation: Derivation; links: Links }) {
  const { rule, explanation, operands, terms } = derivation;
  return (
    <Section title="Why this shape">
      {rule && <Link onClick={() => links.select('node', rule.id)}>{rule.label}</Link>}
      <p>{explanation}</p>
      <div class="grounds">
        <ShowMoreList items={operands}>{(operand) => <OperandRow {...operand} links={links} />}</ShowMoreList>
      </div>
      <ShowMoreList items={terms}>
        {({ name, meaning, subgraph, tensor, tensor_name, cause }) => (
          <p>
            <b>{name}</b> is {meaning}{' '}
            <Link onClick={() => links.reveal(subgraph, 'tensor', tensor)}>{tensor_name}</Link>{' '}
            {cause && <span class="muted cause">{cause}</span>}
          </p>
        )}
      </ShowMoreList>
    </Section>
  );
}
