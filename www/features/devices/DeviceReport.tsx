import { signal } from '@preact/signals';
import type { DeviceInfo, Fit, Oldest } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Callout } from '../../ui/Callout';
import { Icon } from '../../ui/Icon';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatNumber, sentence } from '../../ui/text';
import { AdviceList } from './AdviceList';
import { ArenaView } from './ArenaView';
import { Findings } from './Findings';
import { showPlace } from './places';
import { formatShare, iconOf } from './words';

const prefersArena = signal(true);

/** All that one device makes of the model at the current step. */
export function DeviceReport(props: { session: Session; device: DeviceInfo; onLeave(): void }) {
  const { session, device, onLeave } = props;
  const { value: fit, refusal, isStale } = useQuery(session, 'fit', device.name);
  if (refusal) return <Callout tone="error" title="The device could not be asked" lines={[refusal]} />;
  if (!fit) return <p class="list-empty">Asking {device.title}…</p>;
  const hasFindings = fit.causes.length > 0;
  const arena = prefersArena.value || !hasFindings ? fit.arena : undefined;
  return (
    <div class="device-report" aria-busy={isStale}>
      <div class="device-verdict">
        <Icon name={iconOf(fit)} />
        <p role="status">
          <strong>{sentence(`on ${device.title}, the model ${fit.summary}`)}</strong>{' '}
          <small>{fit.release}</small>
        </p>
        {fit.arena && hasFindings && (
          <ToggleGroup
            label="View"
            options={[
              { value: true, label: 'Arena' },
              { value: false, label: 'Findings', count: formatNumber(fit.causes.length) },
            ]}
            value={prefersArena.value}
            onChange={(value) => {
              prefersArena.value = value;
            }}
          />
        )}
        <button type="button" class="link" onClick={onLeave}>
          All devices
        </button>
      </div>
      <Figures session={session} fit={fit} device={device} />
      <AdviceList session={session} fit={fit} />
      {arena ? <ArenaView session={session} arena={arena} /> : <Findings session={session} fit={fit} />}
    </div>
  );
}

function Figures({ session, fit, device }: { session: Session; fit: Fit; device: DeviceInfo }) {
  const { operators, left_to_cpu, share_of_macs, arena, oldest } = fit;
  const bytes = (count: number): string => `${formatNumber(count)} B`;
  const isSplit = device.is_delegate && fit.loads;
  const figures = [
    isSplit && ['Operators on it', `${formatNumber(operators - left_to_cpu)} of ${formatNumber(operators)}`],
    isSplit && share_of_macs !== undefined && ['MACs on it', formatShare(share_of_macs)],
    isSplit && ['Partitions', formatNumber(fit.partitions.length)],
    arena && ['Arena to set aside', bytes(arena.enough_bytes)],
    arena && ['Tensors and scratch', bytes(arena.head_bytes)],
    arena && ['Persistent', bytes(arena.persistent_bytes)],
  ].filter((figure) => Array.isArray(figure));
  if (figures.length === 0 && !oldest) return null;
  return (
    <dl class="device-figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
      {oldest && <OldestRelease session={session} oldest={oldest} />}
    </dl>
  );
}

function OldestRelease({
  session,
  oldest: { release, decided_by: cause, text },
}: {
  session: Session;
  oldest: Oldest;
}) {
  return (
    <div title={text}>
      <dt>Oldest LiteRT</dt>
      <dd>
        {cause ? `${release}, ` : `${release} or older`}
        {cause && (
          <button
            type="button"
            class="link"
            onClick={() => showPlace(session, { subgraph: cause.subgraph, kind: 'node', id: cause.operator })}
          >
            for {cause.op}
          </button>
        )}
      </dd>
    </div>
  );
}
