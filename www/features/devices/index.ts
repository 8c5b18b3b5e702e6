import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { COLOURING, DeviceField } from './DeviceField';
import { OnChosenDevice, OnEachDevice } from './WhereItRuns';

register({
  tab: { id: 'devices', label: 'Devices', View: lazy(() => import('./DevicesTab')) },
  colourings: [
    {
      id: COLOURING,
      label: 'Device',
      isOffered: ({ device }) => device.value !== undefined,
      View: lazy(() => import('./DeviceColours')),
    },
  ],
  slots: { header: DeviceField, detailsTop: OnChosenDevice, detailsBottom: OnEachDevice },
});
