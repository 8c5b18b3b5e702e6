import { useEffect } from 'preact/hooks';
import { colouredBy } from '../../state/panels';
import type { Session } from '../../state/session';
import { deviceLabel } from '../../ui/text';

export const COLOURING = 'device';

export function DeviceField({ session }: { session: Session }) {
  const chosen = session.settings.value.device;
  // Whoever chooses a device, here or elsewhere, wants to see what runs on it.
  useEffect(() => {
    if (chosen) colouredBy.value = COLOURING;
  }, [session, chosen]);
  return (
    <label class="field" title="The device that the steps must suit. With none chosen, no step harms any.">
      <span>Device</span>
      <select
        aria-label="Device"
        value={chosen ?? ''}
        onChange={({ currentTarget }) => session.chooseDevice(currentTarget.value || undefined)}
      >
        <option value="">Any device</option>
        {session.devices.map((device) => (
          <option key={device.name} value={device.name}>
            {deviceLabel(device)}
          </option>
        ))}
      </select>
    </label>
  );
}
