import { Fragment } from 'preact';
import type { Edit } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { useShowMore } from '../../ui/details/parts';
import { pluralize } from '../../ui/text';

/** The graph shows little or nothing of these edits, so their table starts open. */
const OUTSIDE_THE_GRAPH: readonly Edit['kind'][] = ['metadata', 'normalization', 'labels', 'strip'];

/** What the edit on screen changes in the signatures, the metadata and the attached files, before beside after. */
export function OverviewChanges({ session }: { session: Session }) {
  const { frame, isOutdated } = session.display;
  const step = session.search.value.editSteps[(frame.value?.step ?? 0) - 1];
  if (!step || frame.value?.mode !== 'step' || isOutdated.value) return null;
  const isOpen = OUTSIDE_THE_GRAPH.some((kind) => kind === step.pass);
  return <Table key={frame.value.step} session={session} isOpen={isOpen} />;
}

function Table({ session, isOpen }: { session: Session; isOpen: boolean }) {
  const changes = useQuery(session, 'overviewChanges').value ?? [];
  const [shown, more] = useShowMore(changes);
  if (changes.length === 0) return null;
  return (
    <details class="edit-changes" open={isOpen}>
      <summary>{pluralize(changes.length, 'change')} outside the graph</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div tabIndex={0}>
        <table aria-label="Changes outside the graph">
          <thead>
            <tr>
              <td />
              <th>Before</th>
              <th>After</th>
            </tr>
          </thead>
          <tbody>
            {shown.map(({ part, name, before, after }, index) => (
              <Fragment key={index}>
                {name && part !== shown[index - 1]?.part && (
                  <tr>
                    <th colSpan={3}>{part}</th>
                  </tr>
                )}
                <tr>
                  <th scope="row" class={name ? 'muted' : undefined}>
                    {name || part}
                  </th>
                  <td>{before === undefined ? <span class="muted">none</span> : <del>{before}</del>}</td>
                  <td>{after === undefined ? <span class="muted">none</span> : <ins>{after}</ins>}</td>
                </tr>
              </Fragment>
            ))}
          </tbody>
        </table>
        {more}
      </div>
    </details>
  );
}
