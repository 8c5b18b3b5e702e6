import type { ComponentChildren } from 'preact';
import type { Constant, ConstantOperand, WeightsScope, WeightsSummary } from '../../lib';
import type { Session } from '../../state/session';
import { useAnswer } from '../../state/useQuery';
import { Callout } from '../../ui/Callout';
import { useHasLasted } from '../../ui/delay';
import { Name } from '../../ui/Name';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatId } from '../../ui/text';
import type { ViewerChoices, Viewpoint } from './choices';
import { ExportButton } from './ExportButton';
import { Figures } from './Figures';
import { Scales } from './Scales';
import { Slicer } from './Slicer';
import type { Holder, Source } from './source';
import { shapeOf } from './text';
import { useStatistics } from './useStatistics';
import './viewer.css';

interface Props {
  session: Session;
  holder: Holder;
  choices: ViewerChoices;
  scope: WeightsScope;
  index: number;
  /** The tensors of the selected operator that there is a choice between. */
  operands: ConstantOperand[];
  onShow: (index: number) => void;
  /** Shown above the statistics. */
  children?: ComponentChildren;
}

const MAX_OPERAND_BUTTONS = 3;
const SLOW_MS = 300;
const FORMS = [
  { value: false, label: 'Stored' },
  { value: true, label: 'Dequantized' },
];

/** One tensor's values, as numbers or as pictures, with their statistics and their export. */
export function ValueViewer({ session, holder, choices, scope, index, operands, onShow, children }: Props) {
  const { value: summary, refusal, isStale } = useAnswer(holder, 'weightsSummary', scope, index);
  const isSlow = useHasLasted(isStale && scope.is_computed === true, SLOW_MS);
  if (isSlow)
    return (
      <p class="viewer-message muted" role="status">
        Computing this tensor again…
      </p>
    );
  if (!summary) return refusal && scope.is_computed ? <p class="viewer-message muted">{refusal}</p> : null;
  const { constant, unreadable, quantization } = summary;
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
              holder={holder}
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
        <Contents key={key} {...{ holder, source, summary, viewpoint, choices }}>
          {!isStale && children}
        </Contents>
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
  holder,
  source,
  summary,
  viewpoint,
  choices,
  children,
}: {
  holder: Holder;
  source: Source;
  summary: WeightsSummary;
  viewpoint: Viewpoint;
  choices: ViewerChoices;
  children: ComponentChildren;
}) {
  const { constant, quantization, notes, stored_count } = summary;
  const measuring = useStatistics(holder, source, stored_count);
  if (constant.shape.includes(0)) return <p class="viewer-message muted">It has no elements.</p>;
  return (
    <div class="constant-contents">
      <Slicer
        holder={holder}
        showsPictures={choices.showsPictures}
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
        {children}
        <Figures measuring={measuring} count={stored_count} />
        {quantization && <Scales holder={holder} source={source} scheme={quantization} />}
      </section>
    </div>
  );
}
