// A section of an operator's details.
import { signal } from '@preact/signals';
import { Link, Section } from '../../ui/details/parts';
import { lazy } from '../../ui/lazy';
import type { Slots } from '../registry';

const TITLE = 'Where it runs';
const OnDevices = lazy(() => import('./OnDevices'));

/** Each device must place the whole model at each step, so all of them are asked only on request. */
const showsEach = signal(false);

export function OnChosenDevice({ session, details }: Slots['detailsTop']) {
  const device = session.device.value;
  if (!device || details.kind !== 'node') return null;
  return (
    <Section title={TITLE}>
      <OnDevices session={session} devices={[device]} id={details.id} />
    </Section>
  );
}

export function OnEachDevice({ session, details }: Slots['detailsBottom']) {
  if (!session || session.device.value || details.kind !== 'node') return null;
  const { target } = session.search.value.settings;
  const devices = session.devices.filter((device) => !device.is_compiler && device.formats.includes(target));
  const toggle = (): void => {
    showsEach.value = !showsEach.value;
  };
  return (
    <Section title={TITLE}>
      <Link onClick={toggle}>{showsEach.value ? 'Hide the devices' : 'Show each device'}</Link>
      {showsEach.value && <OnDevices session={session} devices={devices} id={details.id} />}
    </Section>
  );
}
