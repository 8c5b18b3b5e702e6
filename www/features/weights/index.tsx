import type { Details } from '../../lib';
import { openDrawer } from '../../state/panels';
import { Link } from '../../ui/details/parts';
import { lazy } from '../../ui/lazy';
import { register } from '../registry';

register({
  tab: { id: 'weights', label: 'Weights', View: lazy(() => import('./WeightsTab')) },
  slots: { detailsLinks: WeightsLink },
});

function WeightsLink({ details }: { details: Details }) {
  if (details.kind !== 'tensor' || !details.summary.is_constant) return null;
  return (
    <p>
      <Link onClick={() => openDrawer('weights')}>Open in Weights</Link>
    </p>
  );
}
