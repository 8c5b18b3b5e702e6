import type { MetadataField, OutputMetadata } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Warnings } from '../../ui/details/parts';
import { formatNumber, pluralize } from '../../ui/text';
import { EditButton } from '../../views/editing/EditButton';
import { EditForm } from './EditForm';
import { FileButton } from './FileButton';
import { ScalingForm } from './ScalingForm';

const SHOWN_LABELS = 3;

const FIELDS: readonly [MetadataField, string][] = [
  ['name', 'Name'],
  ['description', 'Description'],
  ['version', 'Version'],
  ['author', 'Author'],
  ['license', 'Licence'],
];

/** The metadata of the model as a whole. */
export function MetadataForms({ session }: { session: Session }) {
  const { value: metadata } = useQuery(session, 'metadataForEdit');
  if (!metadata) return null;
  const formOf = ([field, label]: (typeof FIELDS)[number]) => (
    <EditForm
      key={field}
      editing={{ session, answer: metadata }}
      fields={[
        { label, value: metadata[field], isLong: field === 'description' || metadata[field].includes('\n') },
      ]}
      toEdit={([text]) => ({ kind: 'metadata', field, text })}
    />
  );
  return (
    <div class="edit-forms">
      {metadata.error ? <Warnings lines={[metadata.error]} /> : FIELDS.map(formOf)}
      {!metadata.error && (
        <p class="muted">Labels and normalization are in the details of each output and input.</p>
      )}
      <div class="edit-actions">
        <EditButton
          title="Remove the names and debug data that no caller needs"
          subject={metadata}
          run={(onAnswer) => session.edits.add(() => ({ kind: 'strip' }), onAnswer)}
        >
          Strip names and debug data
        </EditButton>
      </div>
    </div>
  );
}

/** What the metadata says of an input or output of the first subgraph. */
export function PortMetadata({ session, tensor }: { session: Session; tensor: number }) {
  const { value: metadata } = useQuery(session, 'metadataForEdit');
  const input = metadata?.inputs.find((own) => own.tensor === tensor);
  const output = metadata?.outputs.find((own) => own.tensor === tensor);
  return (
    <>
      {input && (
        <ScalingForm
          editing={{ session, answer: metadata }}
          title="Normalization in the metadata"
          hint="The caller does (x − mean) / deviation."
          scaling={input.normalization}
          toEdit={(scaling) => ({ kind: 'normalization', port: input.port, scaling })}
        />
      )}
      {output && <Labels session={session} output={output} />}
    </>
  );
}

function Labels({ session, output }: { session: Session; output: OutputMetadata }) {
  const { port, labels, classes, refusal } = output;
  const needed = `A text file with ${classes === undefined ? 'one on each line' : `${formatNumber(classes)}, one on each line`}.`;
  return (
    <div class="edit-actions">
      <h4>Labels</h4>
      <p class="muted">
        {labels
          ? `${pluralize(labels.count, 'label')} in ${labels.file}: ${labels.first.slice(0, SHOWN_LABELS).join(', ')}${labels.count > SHOWN_LABELS ? '…' : ''}`
          : (refusal ?? needed)}
      </p>
      {!refusal && (
        <FileButton
          session={session}
          label={labels ? 'Replace labels…' : 'Attach labels…'}
          title={needed}
          toEdit={(file) => ({ kind: 'labels', port, file })}
        />
      )}
    </div>
  );
}
