import { Cautions, GrowingList, Link, Rows, Section } from '../details/parts';
import type { Session } from '../state/session';
import { useAnswer } from '../state/useAnswer';
import { counted, FORMAT_NAMES } from '../ui/text';
import type { About, PortView } from '../wasm/fuselens';
import { Attachments } from './Attachments';
import { Entry, sizeOf } from './Entry';
import { Operators, showOperator } from './Operators';
import { PortRow } from './PortRow';
import './overview.css';

export default function OverviewTab({ session }: { session: Session }) {
  const { value: about } = useAnswer(session, 'about');
  if (!about) return null;
  return (
    <div class="about">
      <header>
        <p>
          <b>{headline(about, session.overview.operators)}</b>
          {(session.stage.frame.value?.step ?? 0) > 0 && <span class="tag">before any step</span>}
        </p>
        {about.description && <p class="muted">{about.description}</p>}
      </header>
      <div class="about-column">
        <Rows title="Inputs" items={about.inputs}>
          {portRow(session, 0)}
        </Rows>
        <Rows title="Outputs" items={about.outputs}>
          {portRow(session, 0)}
        </Rows>
        <Rows title="Signatures" items={about.signatures}>
          {({ key, subgraph, inputs, outputs }) => (
            <details open={about.signatures.length === 1}>
              <summary>
                {key || 'Unnamed'} <span class="muted">subgraph {subgraph}</span>
              </summary>
              <div class="about-nested">
                <p class="muted">Takes</p>
                <GrowingList items={inputs}>{portRow(session, subgraph)}</GrowingList>
                <p class="muted">Gives</p>
                <GrowingList items={outputs}>{portRow(session, subgraph)}</GrowingList>
              </div>
            </details>
          )}
        </Rows>
      </div>
      <div class="about-column about-operators">
        <Operators session={session} about={about} />
      </div>
      <div class="about-column">
        {(about.attachments.length > 0 || about.attachments_error) && (
          <Section title="Attached files">
            <Cautions lines={about.attachments_error ? [about.attachments_error] : []} />
            <Attachments session={session} files={about.attachments} />
          </Section>
        )}
        <Rows title="Metadata" items={about.metadata}>
          {({ name, content }) => <Entry name={name || 'Unnamed'} content={content} />}
        </Rows>
        <Rows title="Custom options" items={about.custom_options}>
          {(options) => (
            <Entry name={options.op} content={options.content}>
              <Link onClick={() => showOperator(session, options)}>
                {options.count > 1
                  ? `Show the first of ${counted(options.count, 'operator')}`
                  : 'Show the operator'}
              </Link>
            </Entry>
          )}
        </Rows>
      </div>
    </div>
  );
}

function headline({ format, bytes, subgraphs }: About, operators: number): string {
  return [
    FORMAT_NAMES[format],
    sizeOf(bytes),
    counted(subgraphs, 'subgraph'),
    counted(operators, 'operator'),
  ].join(' · ');
}

function portRow(session: Session, subgraph: number) {
  return (port: PortView) => (
    <PortRow session={session} subgraph={subgraph} tensor={port.tensor} name={port.name} port={port} />
  );
}
