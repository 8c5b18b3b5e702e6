import type { Constant, ConstantOperand, WeightsScope, WeightsSummary } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Callout } from '../../ui/Callout';
import { Name } from '../../ui/Name';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatId } from '../../ui/text';
import { ExportButton } from './ExportButton';
import { Figures } from './Figures';
import { Scales } from './Scales';
import { Slicer } from './Slicer';
import type { Source } from './source';
import { choicesFor, type Viewpoint } from './state';
import { shapeOf } from './text';
import { useStatistics } from './useStatistics';

interface Props {
  session: Session;
  scope: WeightsScope;
  index: number;
  /** The constant operands of the selected operator. */
  operands: ConstantOperand[];
  onShow: (index: number) => void;
}

const MAX_OPERAND_BUTTONS = 3;
const FORMS = [
  { value: false, label: 'Stored' },
  { value: true, label: 'Dequantized' },
];

export function ConstantView({ session, scope, index, operands, onShow }: Props) {
  const summary = useQuery(session, 'weightsSummary', scope, index).value;
  if (!summary) return null;
  const { constant, unreadable, quantization } = summary;
  const choices = choicesFor(session);
  const viewpoint = choices.viewpointOf(scope.subgraph, constant);
  const isDequantizing = choices.isDequantizing.value;
  const onDequantize = (isOn: boolean): void => {
    choices.isDequantizing.value = isOn;
  };
  const source: Source = [scope, constant.index, isDequantizing && quantization !== undefined];
  const key = `${scope.subgraph} ${constant.index} ${constant.shape}`;
  return (
    <div class="constant">
      <header>
        <Title constant={constant} scope={scope} />
        <div class="constant-tools">
          <OperandChoice operands={operands} index={index} onShow={onShow} />
          {quantization && (
            <ToggleGroup label="Values" options={FORMS} value={isDequantizing} onChange={onDequantize} />
          )}
          {!unreadable && (
            <ExportButton
              key={key}
              session={session}
              source={source}
              constant={constant}
              viewpoint={viewpoint}
            />
          )}
        </div>
      </header>
      {unreadable ? (
        <Callout tone="warning" title="Its values are not shown" lines={[unreadable]} />
      ) : (
        <Contents key={key} session={session} source={source} summary={summary} viewpoint={viewpoint} />
      )}
    </div>
  );
}

function Title({ constant, scope }: { constant: Constant; scope: WeightsScope }) {
  return (
    <div class="constant-title">
      <h2>
        <Name of={constant} />
      </h2>
      <p class="muted">
        {formatId('t', constant.index, scope.subgraph)} · {shapeOf(constant)} {constant.dtype}{' '}
        {scope.is_before && <span class="tag">before this step</span>}
      </p>
    </div>
  );
}

function OperandChoice({ operands, index, onShow }: Pick<Props, 'operands' | 'index' | 'onShow'>) {
  if (operands.length < 2) return null;
  const options = operands.map(({ index, role }) => ({ value: index, label: role }));
  if (options.length <= MAX_OPERAND_BUTTONS)
    return <ToggleGroup label="Operand" options={options} value={index} onChange={onShow} />;
  return (
    <div class="field">
      <select
        aria-label="Operand"
        value={index}
        onChange={(event) => onShow(Number(event.currentTarget.value))}
      >
        {options.map(({ value, label }) => (
          <option key={label} value={value}>
            {label}
          </option>
        ))}
      </select>
    </div>
  );
}

function Contents({
  session,
  source,
  summary,
  viewpoint,
}: {
  session: Session;
  source: Source;
  summary: WeightsSummary;
  viewpoint: Viewpoint;
}) {
  const { constant, quantization, notes, stored_count } = summary;
  const measuring = useStatistics(session, source, stored_count);
  if (constant.shape.includes(0)) return <p class="weights-message muted">It has no elements.</p>;
  return (
    <div class="constant-contents">
      <Slicer
        session={session}
        source={source}
        constant={constant}
        viewpoint={viewpoint}
        statistics={measuring.statistics}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <section class="constant-figures" aria-label="Statistics" tabIndex={0}>
        {notes.map((note) => (
          <p key={note} class="constant-note">
            {note}
          </p>
        ))}
        <Figures measuring={measuring} count={stored_count} />
        {quantization && <Scales session={session} source={source} scheme={quantization} />}
      </section>
    </div>
  );
}
