import type { DeviceInfo } from '../../lib';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Icon } from '../../ui/Icon';
import { deviceLabel, FORMAT_NAMES, sentence } from '../../ui/text';
import { formatShare, iconOf, someOf } from './words';

interface Props {
  session: Session;
  onChoose(name: string): void;
}

/** One line for each runtime. A click chooses it. */
export function EachDevice({ session, onChoose }: Props) {
  const runtimes = session.devices.filter(({ is_compiler }) => !is_compiler);
  return (
    <>
      <ul class="each-device" aria-label="Each device">
        {runtimes.map((device) => (
          <li key={device.name}>
            <Line session={session} device={device} onChoose={onChoose} />
          </li>
        ))}
      </ul>
      <p class="list-empty">
        Choose a device to see all that keeps the model off it, and the steps that get it there.
      </p>
    </>
  );
}

function Line({ session, device, onChoose }: Props & { device: DeviceInfo }) {
  const { value, refusal, isStale } = useQuery(session, 'fit', device.name);
  const reads = device.formats.includes(session.search.value.settings.target);
  const fit = reads ? value : undefined;
  const causes = fit?.causes.filter(({ effect }) => effect !== 'defect') ?? [];
  const share = fit?.whole ? undefined : fit?.share_of_macs;
  const notes = [
    share !== undefined && `${formatShare(share)} of the MACs on it`,
    causes.length > 0 && `In the way: ${someOf(causes.map(({ op, rule }) => op || rule))}`,
  ];
  const verdict = reads ? (fit?.summary ?? refusal) : `reads only ${FORMAT_NAMES[device.formats[0]]}`;
  return (
    <button type="button" aria-busy={isStale} onClick={() => onChoose(device.name)}>
      <Icon name={fit ? iconOf(fit) : 'minus'} />
      <span>
        <strong>{deviceLabel(device)}</strong> <small>{device.release}</small>
      </span>
      <span>
        {verdict ? sentence(verdict) : 'Asking…'} <small>{notes.filter(Boolean).join(' · ')}</small>
      </span>
      <Icon name="next" />
    </button>
  );
}
