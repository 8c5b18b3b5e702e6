import type { Overview } from '../../lib';
import { isDetailsOpen } from '../../state/panels';
import type { Session } from '../../state/session';
import { Link, Section, useShowMore } from '../../ui/details/parts';
import { formatNumber } from '../../ui/text';

const MAX_AT_FIRST = 100;

/** Selects an operator where the passes start, since every operator that is listed exists there. */
export function showOperator(
  session: Session,
  { subgraph, operator }: { subgraph: number; operator: number },
): void {
  isDetailsOpen.value = true;
  session.navigate((timeline) =>
    timeline.showAtStart(subgraph, { kind: 'node', id: operator, side: 'after' }),
  );
}

export function Operators({
  session,
  overview: { operators, runtime },
}: {
  session: Session;
  overview: Overview;
}) {
  const [shown, more] = useShowMore(operators, MAX_AT_FIRST);
  const unreleased = runtime?.not_counted ?? [];
  const named =
    unreleased.slice(0, MAX_AT_FIRST).join(', ') + (unreleased.length > MAX_AT_FIRST ? ' and more' : '');
  if (operators.length === 0) return null;
  return (
    <Section title="Operators">
      {runtime && (
        <p class="muted">
          {runtime.at_least && `They need LiteRT ${runtime.at_least} or later. `}
          {named && `No release is known for ${named}.`}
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
          {shown.map((entry, index) => (
            <tr key={index}>
              <td>
                <Link onClick={() => showOperator(session, entry)}>{entry.op}</Link>
              </td>
              <td>{formatNumber(entry.count)}</td>
              <td>
                {entry.needed_version}
                {entry.needed_version !== entry.version && (
                  <span class="muted"> (stored as {entry.version})</span>
                )}
              </td>
              {runtime && <td>{entry.since ?? (entry.is_custom ? 'custom' : 'unknown')}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Section>
  );
}
