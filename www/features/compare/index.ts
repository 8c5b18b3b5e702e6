import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { compareWith } from './compareWith';
import { DIFFERENCE_KEYS } from './keys';

register({
  menu: [{ label: 'Compare with…', group: 'compare', run: compareWith }],
  keys: DIFFERENCE_KEYS,
  slots: { comparison: lazy(() => import('./ComparisonScreen')) },
});
