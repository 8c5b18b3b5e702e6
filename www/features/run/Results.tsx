import type { Class, ComputedOutput, Finding } from '../../lib';
import { entrySubgraph, feedsOf, portsOf } from '../../state/feeds';
import { colouredBy, runView } from '../../state/panels';
import type { Session } from '../../state/session';
import { Breakable } from '../../ui/Breakable';
import { Callout } from '../../ui/Callout';
import { Link, Section, useShowMore } from '../../ui/details/parts';
import { Icon } from '../../ui/Icon';
import { Name } from '../../ui/Name';
import { formatNumber, pluralize } from '../../ui/text';
import { InputRows } from '../../views/feeds/InputRows';
import { rounded, shapeOf } from '../../views/values/text';
import { KINDS } from './findings';
import type { Result } from './result';
import { runsOf } from './runs';

const ROWS_AT_FIRST = 8;

/** The inputs, beside what the run made of them. */
export function Results({ session }: { session: Session }) {
  const [runs, feeds] = [runsOf(session), feedsOf(session)];
  const [result, fed, ending] = [runs.result.value, runs.fed.value, runs.ending.value];
  const entry = entrySubgraph(session);
  const isRunning = runs.progress.value !== null;
  return (
    <div class="run-results">
      <Section title={entry > 0 ? `Inputs of subgraph ${entry}` : 'Inputs'}>
        <InputRows
          feeds={feeds}
          ports={portsOf(session)}
          fed={fed?.feeds === feeds ? fed.inputs : undefined}
        />
      </Section>
      <div class="run-outcome" aria-busy={isRunning}>
        {result?.subgraph === entry ? (
          <Outcome session={session} result={result} />
        ) : ending && ending !== 'cancelled' ? (
          <Callout tone="error" title={ending.title} lines={[ending.cause]} />
        ) : (
          !isRunning && (
            <p class="run-hint muted">
              Drop a photo, a WAV, <code>.npy</code> or <code>.npz</code> file anywhere, or run the model on
              seeded values. Then select any operator or tensor to see its values.
            </p>
          )
        )}
      </div>
    </div>
  );
}

function Outcome({ session, result }: { session: Session; result: Result }) {
  const { outputs, findings, stopped, stopped_at, dropped } = result.report;
  const [shownOutputs, moreOutputs] = useShowMore(outputs, ROWS_AT_FIRST);
  const [shownFindings, moreFindings] = useShowMore(findings, ROWS_AT_FIRST);
  const show = (tensor: number, operator?: number): void => {
    runsOf(session).tensor.value = tensor;
    runView.value = 'values';
    session.reveal(result.subgraph, operator === undefined ? 'tensor' : 'node', operator ?? tensor);
  };
  const toStop =
    stopped_at === undefined
      ? undefined
      : { label: 'Show operator', run: () => session.reveal(result.subgraph, 'node', stopped_at) };
  const colour = (): void => {
    colouredBy.value = 'values';
  };
  return (
    <>
      {stopped && (
        <Callout
          tone="warning"
          title="The run stopped early"
          lines={[stopped, 'The tensors before it have their values']}
          action={toStop}
        />
      )}
      {outputs.length > 0 && (
        <Section title="Outputs">
          {shownOutputs.map((output, position) => (
            <Output key={position} output={output} result={result} onShow={show} />
          ))}
          {moreOutputs}
        </Section>
      )}
      <Section title={findings.length > 0 ? `Findings · ${formatNumber(findings.length)}` : 'Findings'}>
        {findings.length === 0 && (
          <p class="muted">
            {result.report.tensors.some(({ measure }) => measure.steps)
              ? 'No tensor has NaN or infinity, is saturated, or uses few of its steps.'
              : 'No tensor has NaN or infinity.'}
          </p>
        )}
        {shownFindings.map((finding) => (
          <FindingRow key={finding.tensor} finding={finding} onShow={show} />
        ))}
        {moreFindings}
        {colouredBy.value !== 'values' && <Link onClick={colour}>Colour the graph by values</Link>}
        {dropped > 0 && (
          <p class="muted">
            There was no room to keep {pluralize(dropped, 'tensor')}. Each is computed again when it is
            selected.
          </p>
        )}
      </Section>
    </>
  );
}

function Output({
  output,
  result,
  onShow,
}: {
  output: ComputedOutput;
  result: Result;
  onShow(tensor: number): void;
}) {
  const { tensor, classes, first } = output;
  const { range, count = 0 } = result.measures.get(tensor.index) ?? {};
  // Bars run from 0, and a probability's to 1.
  const [floor, top] = [Math.min(range?.[0] ?? 0, 0), Math.max(range?.[1] ?? 1, 1)];
  const texts = first.map((text) => (/^-?\d+\.\d+(e-?\d+)?$/.test(text) ? rounded(Number(text)) : text));
  return (
    <div class="run-output">
      <div class="input-head">
        <Link onClick={() => onShow(tensor.index)}>
          <Name of={tensor} />
        </Link>
        <span class="muted">
          {shapeOf(tensor)} {tensor.dtype}
        </span>
      </div>
      {classes.length > 0 ? (
        <ol class="run-classes" aria-label="Top classes">
          {classes.map((own, rank) => (
            <ClassRow key={rank} own={own} share={((own.score ?? floor) - floor) / (top - floor)} />
          ))}
        </ol>
      ) : (
        <p class="muted">
          {count > first.length && range
            ? `From ${rounded(range[0])} to ${rounded(range[1])}`
            : texts.join(', ')}
        </p>
      )}
    </div>
  );
}

function ClassRow({ own: { index, label, score }, share }: { own: Class; share: number }) {
  return (
    <li style={{ '--share': share }}>
      <span title={label}>
        {label ?? `Index ${index}`} {label && <span class="muted">{index}</span>}
      </span>{' '}
      {score !== undefined && rounded(score)}
    </li>
  );
}

function FindingRow({
  finding,
  onShow,
}: {
  finding: Finding;
  onShow(tensor: number, operator?: number): void;
}) {
  const { kind, subject, message, tensor, operator } = finding;
  const { severity } = KINDS[kind];
  return (
    <button
      type="button"
      class="run-finding"
      data-severity={severity}
      onClick={() => onShow(tensor, operator)}
    >
      <Icon name={severity} />
      <span class="link clamped">
        <Breakable text={subject} />
      </span>{' '}
      <span>{message}</span>
    </button>
  );
}
