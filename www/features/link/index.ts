import { register } from '../registry';
import { followAddress } from './address';
import { copyLink } from './copyLink';

register({
  start: followAddress,
  menu: [{ label: 'Copy link', group: 'share', run: copyLink }],
});
