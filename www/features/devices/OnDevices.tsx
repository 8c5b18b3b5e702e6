import type { DeviceInfo } from '../../lib';
import type { Session } from '../../state/session';
import { deviceLabel, sentence } from '../../ui/text';
import { OutcomeTag } from './OutcomeTag';
import { useSpots } from './spots';
import { STRANDED } from './words';

/** Whether each of these devices runs an operator, and why not. */
export default function OnDevices({
  session,
  devices,
  id,
}: {
  session: Session;
  devices: DeviceInfo[];
  id: number;
}) {
  return (
    <ul class="rows where">
      {devices.map((device) => (
        <OnDevice key={device.name} session={session} device={device} id={id} />
      ))}
    </ul>
  );
}

function OnDevice({ session, device, id }: { session: Session; device: DeviceInfo; id: number }) {
  const spots = useSpots(session, device.name, session.display.isBeforeSelected.value);
  const outcome = spots?.outcomes.get(id);
  const isOnlyTaken = outcome === 'device' && !spots?.loads;
  return (
    <li>
      <div>
        {deviceLabel(device)}{' '}
        {outcome && <OutcomeTag outcome={outcome} text={isOnlyTaken ? 'taken' : undefined} />}
      </div>
      {isOnlyTaken && <p class="muted">Something else keeps the model from loading.</p>}
      {outcome === 'stranded' && <p class="muted">{STRANDED}</p>}
      {spots?.objections.get(id)?.map(({ reason, only_in }) => (
        <p key={reason} class="muted">
          {sentence(only_in ? `in ${only_in}, ${reason}` : reason)}
        </p>
      ))}
    </li>
  );
}
