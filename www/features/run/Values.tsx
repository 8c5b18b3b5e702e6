import { useEffect } from 'preact/hooks';
import { subjectOf } from '../../state/groups';
import type { Session } from '../../state/session';
import { useAnswer } from '../../state/useQuery';
import { Callout } from '../../ui/Callout';
import { ValueViewer } from '../../views/values/ValueViewer';
import { FindingNote, StepFigures } from './MeasureSection';
import type { Result } from './result';
import { runsOf } from './runs';

/** The values of the selection. While that has none, the last tensor shown stays. */
export function Values({ session }: { session: Session }) {
  const runs = runsOf(session);
  const [result, ending] = [runs.result.value, runs.ending.value];
  if (ending && ending !== 'cancelled')
    return <Callout tone="error" title={ending.title} lines={[ending.cause]} />;
  if (result?.subgraph === session.drawnSubgraph.value) return <Selected session={session} result={result} />;
  return (
    <p class="viewer-message muted">
      {result
        ? `The values are of subgraph ${result.subgraph}. Those inside a loop, a branch or a call are not kept.`
        : 'Run the model, and then select any operator or tensor.'}
    </p>
  );
}

function Selected({ session, result }: { session: Session; result: Result }) {
  const { holder, subgraph, report } = result;
  const { tensor, viewer } = runsOf(session);
  const selection = session.display.selection.value;
  const { value: operands, isStale } = useAnswer(
    holder,
    'computedAt',
    selection ? subjectOf(selection) : 'subgraph',
  );
  const wanted = tensor.value;
  const known = wanted !== null && result.measures.has(wanted) ? wanted : undefined;
  const usual = known ?? report.outputs[0]?.tensor.index ?? report.tensors.at(-1)?.tensor;
  const index = (operands?.find((own) => own.index === wanted) ?? operands?.[0])?.index ?? usual;
  const show = (to: number | null): void => {
    tensor.value = to;
  };
  // A newly selected operator shows its output, though the tensor shown so far may be its input.
  useEffect(() => {
    if (!isStale && operands?.length) show(operands[0].index);
  }, [isStale, operands?.[0]?.index]);

  if (!operands) return null;
  if (index === undefined || (selection && operands.length === 0 && !isStale))
    return <p class="viewer-message muted">The run has no values for this.</p>;
  return (
    <ValueViewer
      {...{ session, holder, index, operands }}
      choices={viewer}
      scope={{ subgraph, is_before: false, is_computed: true }}
      onShow={show}
    >
      <FindingNote finding={result.findings.get(index)} />
      <StepFigures measure={result.measures.get(index)} />
    </ValueViewer>
  );
}
