import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { NodeCost } from './NodeCost';

register({
  tab: { id: 'cost', label: 'Cost', View: lazy(() => import('./CostTab')) },
  slots: { detailsBottom: NodeCost },
});
