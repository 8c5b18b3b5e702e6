import type { Overview, PortView } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Link, Rows, Section, ShowMoreList, Warnings } from '../../ui/details/parts';
import { PortRow } from '../../ui/PortRow';
import { FORMAT_NAMES, pluralize } from '../../ui/text';
import { Slot } from '../registry';
import { Attachments } from './Attachments';
import { Bundle } from './Bundle';
import { Entry, sizeOf } from './Entry';
import { Operators, showOperator } from './Operators';
import './overview.css';

export default function OverviewTab({ session }: { session: Session }) {
  const { value: overview } = useQuery(session, 'overview');
  if (!overview) return null;
  const { start } = session.search.value;
  return (
    <div class="about">
      <header>
        <p>
          <b>{headline(overview, session.operatorsAt(start))}</b>
          {start > 0 ? (
            <span class="tag">with your edits, before the passes</span>
          ) : (
            (session.display.frame.value?.step ?? 0) > 0 && <span class="tag">before any step</span>
          )}
        </p>
        {overview.description && <p class="muted">{overview.description}</p>}
      </header>
      <div class="about-column">
        <Rows title="Inputs" items={overview.inputs}>
          {portRow(session, 0)}
        </Rows>
        <Rows title="Outputs" items={overview.outputs}>
          {portRow(session, 0)}
        </Rows>
        <Rows title="Signatures" items={overview.signatures}>
          {({ key, subgraph, inputs, outputs }) => (
            <details open={overview.signatures.length === 1}>
              <summary>
                {key || 'Unnamed'} <span class="muted">subgraph {subgraph}</span>
              </summary>
              <div class="about-nested">
                <p class="muted">Takes</p>
                <ShowMoreList items={inputs}>{portRow(session, subgraph)}</ShowMoreList>
                <p class="muted">Gives</p>
                <ShowMoreList items={outputs}>{portRow(session, subgraph)}</ShowMoreList>
              </div>
            </details>
          )}
        </Rows>
      </div>
      <div class="about-column about-operators">
        <Operators session={session} overview={overview} />
      </div>
      <div class="about-column">
        {overview.bundle && <Bundle session={session} bundle={overview.bundle} />}
        <Slot name="overviewMetadata" props={{ session }} />
        {(overview.attachments.length > 0 || overview.attachments_error) && (
          <Section title="Attached files">
            <Warnings lines={overview.attachments_error ? [overview.attachments_error] : []} />
            <Attachments session={session} files={overview.attachments} />
          </Section>
        )}
        <Rows title="Metadata" items={overview.metadata}>
          {({ name, content }) => <Entry name={name || 'Unnamed'} content={content} />}
        </Rows>
        <Rows title="Custom options" items={overview.custom_options}>
          {(options) => (
            <Entry name={options.op} content={options.content}>
              <Link onClick={() => showOperator(session, options)}>
                {options.count > 1
                  ? `Show the first of ${pluralize(options.count, 'operator')}`
                  : 'Show the operator'}
              </Link>
            </Entry>
          )}
        </Rows>
      </div>
    </div>
  );
}

function headline({ format, bytes, subgraphs }: Overview, operators: number): string {
  return [
    FORMAT_NAMES[format],
    sizeOf(bytes),
    pluralize(subgraphs, 'subgraph'),
    pluralize(operators, 'operator'),
  ].join(' · ');
}

function portRow(session: Session, subgraph: number) {
  return (port: PortView) => (
    <PortRow
      onShow={session.showTensor}
      subgraph={subgraph}
      tensor={port.tensor}
      name={port.name}
      port={port}
    />
  );
}
