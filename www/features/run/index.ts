import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { resultOf } from './result';
import { ValueDetails } from './ValueDetails';

register({
  tab: { id: 'run', label: 'Run', View: lazy(() => import('./RunTab')) },
  colourings: [
    {
      id: 'values',
      label: 'Values',
      isOffered: (session) => resultOf(session).value !== null,
      View: lazy(() => import('./ValueColours')),
    },
  ],
  slots: { detailsTop: ValueDetails },
});
