import type { Editable, Subject } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import type { Slots } from '../registry';
import { EditForm, type Editing } from './EditForm';
import { FileButton } from './FileButton';
import { PortForms } from './PortForms';

/** The edits of the operator or tensor whose details are shown. */
export function DetailsForms({ session, details }: Slots['detailsTop']) {
  if (details.kind === 'subgraph') return null;
  const subgraph = session.drawnSubgraph.value;
  const subject = details.kind === 'node' ? { node: details.id } : { tensor: details.summary.id };
  return <Forms key={JSON.stringify([subgraph, subject])} {...{ session, subgraph, subject }} />;
}

function Forms({
  session,
  subgraph,
  subject,
}: {
  session: Session;
  subgraph: number;
  subject: Exclude<Subject, string>;
}) {
  const { value, isStale } = useQuery(session, 'editable', subgraph, subject);
  const editing = { session, answer: value };
  return (
    <div class="edit-forms">
      {value?.kind === 'locked' && <p class="muted">{value.reason}</p>}
      {value?.kind === 'constant' && <ConstantForms editing={editing} constant={value} />}
      {value?.kind === 'operator' && <OptionForms editing={editing} operator={value} />}
      {'node' in subject && !value && !isStale && <p class="muted">None of its options can be set.</p>}
      {'tensor' in subject && <PortForms session={session} subgraph={subgraph} tensor={subject.tensor} />}
    </div>
  );
}

type Kind<Name> = Extract<Editable, { kind: Name }>;

function ConstantForms({ editing, constant }: { editing: Editing; constant: Kind<'constant'> }) {
  const { name: tensor, values, is_quantized } = constant;
  return (
    <>
      {values !== undefined && (
        <EditForm
          editing={editing}
          fields={[
            { label: is_quantized ? 'Values, as real numbers' : 'Values', value: values, isLong: true },
          ]}
          toEdit={([values]) => ({ kind: 'set', tensor, values })}
        />
      )}
      <div class="edit-actions">
        <FileButton
          session={editing.session}
          label="Replace from .npy…"
          title="Take the values from a NumPy file"
          toEdit={(file) => ({ kind: 'replace', tensor, file })}
        />
      </div>
    </>
  );
}

function OptionForms({
  editing,
  operator: { name: operator, options },
}: {
  editing: Editing;
  operator: Kind<'operator'>;
}) {
  return options.map(({ name: option, value, choices }) => (
    <EditForm
      key={option}
      editing={editing}
      fields={[{ label: option, value, choices }]}
      toEdit={([value]) => ({ kind: 'option', operator, option, value })}
    />
  ));
}
