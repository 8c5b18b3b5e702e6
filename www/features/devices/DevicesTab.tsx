import { useRef } from 'preact/hooks';
import type { Session } from '../../state/session';
import { DeviceReport } from './DeviceReport';
import { EachDevice } from './EachDevice';
import './devices.css';

export default function DevicesTab({ session }: { session: Session }) {
  const device = session.device.value;
  const tab = useRef<HTMLDivElement>(null);
  // The button that chooses goes away, and would take the keyboard's focus with it.
  const choose = (name?: string): void => {
    tab.current?.focus();
    session.chooseDevice(name);
  };
  return (
    <div ref={tab} class="devices" tabIndex={-1}>
      {device ? (
        <DeviceReport key={device.name} session={session} device={device} onLeave={() => choose()} />
      ) : (
        <EachDevice session={session} onChoose={choose} />
      )}
    </div>
  );
}
