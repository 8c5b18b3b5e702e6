import type { EditablePort, PortType } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { EditButton } from '../../views/editing/EditButton';
import { EditForm, type Editing } from './EditForm';
import { PortMetadata } from './MetadataForms';
import { numbersIn, ScalingForm } from './ScalingForm';

const TYPES: readonly PortType[] = ['float32', 'int8', 'uint8'];

interface Props {
  session: Session;
  subgraph: number;
  tensor: number;
}

/** The edits of an input or output. Any other tensor can become an output. */
export function PortForms({ session, subgraph, tensor }: Props) {
  const { value: entries, isStale } = useQuery(session, 'portsForEdit');
  if (!entries) return null;
  const entry = entries.find((own) => own.subgraph === subgraph);
  if (!entry)
    return <p class="muted">Only an operator runs this subgraph, so its inputs and outputs stay.</p>;
  const [input, output] = [entry.inputs, entry.outputs].map((ports) =>
    ports.find(({ view }) => view.tensor === tensor),
  );
  const port = input ?? output;
  const editing = { session, answer: entries };
  return (
    <>
      {port && (
        <EditForm
          editing={editing}
          fields={[{ label: 'Name', value: port.view.name }]}
          toEdit={([to]) => ({ kind: 'rename', port: port.name, to: to.trim() })}
        />
      )}
      {port?.can_retype && <TypeForm editing={editing} port={port} />}
      {input && <InputForms editing={editing} input={input} />}
      {port && subgraph === 0 && <PortMetadata session={session} tensor={tensor} />}
      {input && <Place {...{ session, isStale }} side="input" ports={entry.inputs} port={input} />}
      {output && <Place {...{ session, isStale }} side="output" ports={entry.outputs} port={output} />}
      {!output && <AddOutput {...{ session, subgraph, tensor }} />}
    </>
  );
}

function TypeForm({ editing, port }: { editing: Editing; port: EditablePort }) {
  const hasScale = ([type]: readonly string[]): boolean => type === 'int8' || type === 'uint8';
  const number = { value: '', placeholder: port.needs_scale ? 'needed' : 'auto', isShown: hasScale };
  return (
    <EditForm
      editing={editing}
      fields={[
        { label: 'Type', value: port.view.dtype.toLowerCase(), choices: TYPES },
        { label: 'Scale', ...number },
        { label: 'Zero point', ...number },
      ]}
      toEdit={(texts) => {
        const edit = {
          kind: 'port-type',
          port: port.name,
          dtype: TYPES.find((type) => type === texts[0]),
        } as const;
        if (!edit.dtype) return `The type must be one of ${TYPES.join(', ')}.`;
        const isGiven = hasScale(texts) && texts.slice(1).join('').trim() !== '';
        if (!isGiven && hasScale(texts) && port.needs_scale) return lacksScale(edit.dtype);
        if (!isGiven) return { ...edit, dtype: edit.dtype, quantization: undefined };
        const [scale, zero] = texts.slice(1).map(numbersIn);
        if (scale?.length !== 1) return 'The scale must be one number, such as 0.0078125.';
        if (zero?.length !== 1 || zero[0] !== (zero[0] | 0))
          return 'The zero point must be a whole number, such as 0.';
        return { ...edit, dtype: edit.dtype, quantization: [scale[0], zero[0]] };
      }}
    />
  );
}

/** The core says this in the command's syntax. */
function lacksScale(type: PortType): string {
  const zero = type === 'int8' ? -128 : 0;
  return `Nothing in the model says which values it holds, so give a scale and a zero point. For example, 1 and ${zero} hold the whole numbers from 0 to 255, and 0.003921569 and ${zero} hold 0 to 1.`;
}

function InputForms({ editing, input }: { editing: Editing; input: EditablePort }) {
  const { name: port, channels } = input;
  return (
    <>
      {channels && (
        <EditForm
          editing={editing}
          fields={[{ label: 'Channels', value: channels, choices: ['first', 'last'] }]}
          toEdit={([at]) => ({ kind: 'channels', port, at: at === 'first' ? 'first' : 'last' })}
        />
      )}
      {input.can_retype && (
        <ScalingForm
          editing={editing}
          title="Normalize in the graph"
          hint="The model does (x − mean) / deviation."
          toEdit={(scaling) => ({ kind: 'fold-normalization', port, scaling })}
        />
      )}
    </>
  );
}

interface PlaceProps {
  session: Session;
  side: 'input' | 'output';
  ports: readonly EditablePort[];
  port: EditablePort;
  /** Whether `ports` may be from before the last edit. */
  isStale: boolean;
}

/** Moves a port among those of its side, or removes it. */
function Place({ session, side, ports, port, isStale }: PlaceProps) {
  // A tensor that is an output twice moves as one.
  const names = [...new Set(ports.map(({ name }) => name))];
  const at = names.indexOf(port.name);
  const move = (label: string, to: number) => (
    <EditButton
      isDisabled={isStale || names[to] === undefined}
      subject={ports}
      run={(onAnswer) => {
        const order = names.map((name, index) =>
          index === at ? names[to] : index === to ? port.name : name,
        );
        session.edits.add(() => ({ kind: `order-${side}s`, ports: order }), onAnswer);
      }}
    >
      {label}
    </EditButton>
  );
  const mustBecomeConstant = side === 'input' && port.is_read;
  if (names.length === 1 && (side === 'output' || mustBecomeConstant)) return null;
  return (
    <>
      {mustBecomeConstant && (
        <EditForm
          editing={{ session, answer: ports }}
          fields={[
            { label: 'Remove it, and fix its values to', value: '', placeholder: 'such as 0, or 1, 2, 3' },
          ]}
          toEdit={([values]) => ({ kind: 'remove-input', port: port.name, values })}
        />
      )}
      <div class="edit-actions">
        {names.length > 1 && (
          <>
            <h4>
              {side === 'input' ? 'Input' : 'Output'} #{ports.indexOf(port)}{' '}
              <span class="muted">of #0 to #{ports.length - 1}</span>
            </h4>
            {move('Move up', at - 1)}
            {move('Move down', at + 1)}
          </>
        )}
        {!mustBecomeConstant && (
          <EditButton
            isSpent
            subject={ports}
            run={(onAnswer) =>
              session.edits.add(
                () => ({ kind: `remove-${side}`, port: port.name, values: undefined }),
                onAnswer,
              )
            }
          >
            Remove {side}
          </EditButton>
        )}
      </div>
    </>
  );
}

function AddOutput({ session, subgraph, tensor }: Props) {
  const { value: name, refusal } = useQuery(session, 'nameForEdit', subgraph, { tensor });
  if (name === undefined) return refusal ? <p class="muted">{refusal}</p> : null;
  return (
    <div class="edit-actions">
      <EditButton
        isSpent
        run={(onAnswer) => session.edits.add(() => ({ kind: 'add-output', tensor: name }), onAnswer)}
      >
        Make it an output
      </EditButton>
    </div>
  );
}
