import { onDemand } from '../../state/onDemand';
import { register } from '../registry';
import { followAddress } from './address';

register({
  start: followAddress,
  menu: [
    {
      label: 'Copy link',
      group: 'share',
      run: (session) => onDemand(session, import('./describe'), ({ copyLink }) => copyLink(session)),
    },
  ],
});
