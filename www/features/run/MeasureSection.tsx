import type { Details, Finding, Measure, Property } from '../../lib';
import { openRunView } from '../../state/panels';
import { staleness } from '../../state/replica';
import type { Session } from '../../state/session';
import { Link, Section } from '../../ui/details/parts';
import { Icon } from '../../ui/Icon';
import { formatNumber } from '../../ui/text';
import { rounded, share } from '../../views/values/text';
import { KINDS } from './findings';
import type { Result } from './result';
import '../../ui/problemNote.css';

/** A section of the details: what the run found in a tensor, or in an operator's first output. */
export default function MeasureSection({
  session,
  details,
  result,
}: {
  session: Session;
  details: Details;
  result: Result;
}) {
  const isNode = details.kind === 'node';
  if (isNode && details.id === result.report.stopped_at)
    return (
      <Section title="Values">
        <p class="caution">{result.report.stopped}</p>
      </Section>
    );
  const tensors = isNode
    ? details.outputs.map(({ tensor }) => tensor)
    : details.kind === 'tensor'
      ? [details.summary]
      : [];
  const ids = tensors.flatMap((tensor) => tensor?.id ?? []);
  const measure = result.measures.get(ids[0]);
  if (!measure) return null;
  const { range, nans, infinities } = measure;
  const stale = staleness(session, result, true);
  const figures = [
    ...(range ? [{ name: 'Range', value: `${rounded(range[0])} to ${rounded(range[1])}` }] : []),
    ...(nans > 0 ? [{ name: 'NaNs', value: formatNumber(nans) }] : []),
    ...(infinities > 0 ? [{ name: 'Infinities', value: formatNumber(infinities) }] : []),
    ...stepFigures(measure).slice(0, 1),
  ];
  return (
    <Section title={stale ? `Values ${stale}` : 'Values'}>
      {ids.map((id) => (
        <FindingNote key={id} finding={result.findings.get(id)} />
      ))}
      <Figures figures={figures} />
      <p>
        <Link onClick={() => openRunView('values')}>Show the values</Link>
      </p>
    </Section>
  );
}

export function FindingNote({ finding }: { finding?: Finding }) {
  if (!finding) return null;
  const { severity } = KINDS[finding.kind];
  return (
    <div class="problem-note" data-tone={severity}>
      <Icon name={severity} />
      <p>{finding.message}</p>
    </div>
  );
}

export function StepFigures({ measure }: { measure?: Measure }) {
  return measure?.steps ? <Figures figures={stepFigures(measure)} /> : null;
}

function stepFigures({ steps, count }: Measure): Property[] {
  if (!steps) return [];
  return [
    { name: 'Steps used', value: `${formatNumber(steps.used)} of ${formatNumber(steps.all)}` },
    { name: 'At the lowest step', value: share(steps.at_ends[0], count) },
    { name: 'At the highest step', value: share(steps.at_ends[1], count) },
  ];
}

function Figures({ figures }: { figures: Property[] }) {
  return (
    <dl class="properties">
      {figures.map(({ name, value }) => (
        <div key={name}>
          <dt>{name}</dt> <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
