import { Link, Section } from '../details/parts';
import { isDetailsOpen } from '../state/panels';
import type { Session } from '../state/session';
import { grouped } from '../ui/text';
import type { About } from '../wasm/fuselens';

/** Goes to step 0, where every operator of the file still is. */
export function showOperator(
  session: Session,
  { subgraph, operator }: { subgraph: number; operator: number },
): void {
  isDetailsOpen.value = true;
  session.navigate((timeline) =>
    timeline.showAtStart(subgraph, { kind: 'node', id: operator, side: 'after' }),
  );
}

export function Operators({ session, about: { operators, runtime } }: { session: Session; about: About }) {
  if (operators.length === 0) return null;
  return (
    <Section title="Operators">
      {runtime && (
        <p class="muted">
          {runtime.at_least && `They need LiteRT ${runtime.at_least} or later. `}
          {runtime.not_counted.length > 0 && `No release is known for ${runtime.not_counted.join(', ')}.`}
        </p>
      )}
      <table>
        <thead>
          <tr>
            <th>Operator</th>
            <th>Count</th>
            <th>Version</th>
            {runtime && <th>Since</th>}
          </tr>
        </thead>
        <tbody>
          {operators.map((entry, index) => (
            <tr key={index}>
              <td>
                <Link onClick={() => showOperator(session, entry)}>{entry.op}</Link>
              </td>
              <td>{grouped(entry.count)}</td>
              <td>{entry.version}</td>
              {runtime && <td>{entry.since ?? (entry.is_custom ? 'custom' : 'unknown')}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
