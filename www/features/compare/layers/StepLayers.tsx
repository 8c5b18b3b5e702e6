// The layers of the model that the passes start from, against those of a step: the Run tab's view, the colours, and the details.
import { useMemo } from 'preact/hooks';
import type { Side } from '../../../canvas/selection';
import type { LayerError } from '../../../lib';
import { entrySubgraph, feedsOf, portsOf } from '../../../state/feeds';
import { colouredBy } from '../../../state/panels';
import { isSameVersion, Replica, shownVersion, staleness } from '../../../state/replica';
import type { Session } from '../../../state/session';
import { Link } from '../../../ui/details/parts';
import { formatNumber } from '../../../ui/text';
import { compareWith } from '../compareWith';
import { ErrorLegend, type Pane } from './ErrorLegend';
import { LayerDetails } from './LayerFacts';
import { LayersPanel } from './LayersPanel';
import { type Measured, Measuring } from './measuring';
import { measuringOf } from './ofSession';
import { COLOURINGS, type Place, placeOf } from './places';

export function StepLayers({ session }: { session: Session }) {
  const known = measuringOf(session);
  known.value ??= new Measuring(() => {
    if (!COLOURINGS.some(({ id }) => id === colouredBy.value)) colouredBy.value = COLOURINGS[0].id;
  });
  const measuring = known.value;
  const [version, subgraph, feeds] = [shownVersion(session), entrySubgraph(session), feedsOf(session)];
  const result = measuring.result.value;
  const start = (): void => {
    if (!version) return;
    measuring.start({
      feeds,
      version,
      async prepare(lifetime) {
        const replica = await Replica.open(session, version, lifetime);
        await replica.until(replica.api.beginLayers(subgraph, replica.span));
        return { api: replica.api, until: (call) => replica.until(call) };
      },
    });
  };
  const reveal = (layer: LayerError): void => {
    if (!result) return;
    const { kind, id } = placeOf(layer, modelIn(session, result, 'after') !== 'a');
    const [own] = result.errors.subgraphs;
    if (own === session.drawnSubgraph.value) session.display.reveal({ kind, id, side: 'after' });
    else session.reveal(own, kind, id);
  };
  const step = session.display.frame.value?.step ?? 0;
  const lastEdit = session.search.value.start;
  const original = lastEdit > 0 ? 'the edited model' : 'the original';
  return (
    <LayersPanel
      {...{ measuring, feeds }}
      ports={portsOf(session)}
      onStart={version && step > lastEdit ? start : undefined}
      hint={
        <>
          {step > lastEdit
            ? `Runs ${original} and step ${formatNumber(step)} on the same inputs, and shows how much error each layer adds.`
            : `Go to any step${lastEdit > 0 ? ' of a pass' : ''} to compare its layers with those of ${original}.`}{' '}
          To find what quantizing did, <Link onClick={() => compareWith(session)}>choose the other file</Link>
          .
        </>
      }
      staleness={result ? stalenessOf(session, result) : undefined}
      selected={result && selectedIn(session, result)}
      onReveal={reveal}
    />
  );
}

function stalenessOf(session: Session, { job: { version } }: Measured): string | undefined {
  return version && staleness(session, { version });
}

/** Which of the compared models a pane shows, if either. */
function modelIn(session: Session, { errors, job }: Measured, side: Side): 'a' | 'b' | undefined {
  const [shown, frame] = [shownVersion(session), session.display.frame.value];
  if (!shown || !frame || !job.version || frame.subgraph !== errors.subgraphs[0]) return undefined;
  const step = side === 'before' && frame.mode === 'step' ? frame.since : frame.step;
  if (isSameVersion(job.version, { ...shown, step })) return 'b';
  return step === shown.search.start && shown.changes === job.version.changes ? 'a' : undefined;
}

function selectedIn(session: Session, result: Measured): Place | null {
  const selection = session.display.selection.value;
  const model = selection && modelIn(session, result, selection.side);
  return selection && model ? { isB: model === 'b', kind: selection.kind, id: selection.id } : null;
}

export function StepColours({ session, id }: { session: Session; id: string }) {
  const result = measuringOf(session).value?.result.value;
  const scene = session.display.frame.value?.scene;
  const [before, after] = (['before', 'after'] as const).map(
    (side) => result && modelIn(session, result, side),
  );
  const panes = useMemo(() => {
    const cardOf: Pane['cardOf'] = (operator) => {
      const group = scene?.hidingGroups[operator] ?? -1;
      return group < 0 ? `node ${operator}` : `group ${group}`;
    };
    const pane = (model: typeof before) => (model ? { isB: model === 'b', cardOf } : undefined);
    return { before: pane(before), after: pane(after) };
  }, [scene, before, after]);
  if (!result) return null;
  const otherwise = `The errors are ${stalenessOf(session, result) ?? 'of another subgraph'}`;
  return <ErrorLegend errors={result.errors} colouring={id} {...{ panes, otherwise }} />;
}

export function StepDetails({ session }: { session: Session }) {
  const result = measuringOf(session).value?.result.value;
  const place = result && selectedIn(session, result);
  if (!result || !place) return null;
  const title = `Error of step ${formatNumber(result.job.version?.step ?? 0)}`;
  return <LayerDetails errors={result.errors} {...{ place, title }} />;
}
