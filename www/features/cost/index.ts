import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { FLOPS, MEASURES } from './measures';
import { NodeCost } from './NodeCost';

const View = lazy(() => import('./CostColours'));

register({
  tab: { id: 'cost', label: 'Cost', View: lazy(() => import('./CostTab')) },
  colourings: MEASURES.filter((measure) => measure !== FLOPS).map(({ label }) => ({
    id: label,
    label,
    View,
  })),
  slots: { detailsBottom: NodeCost },
});
