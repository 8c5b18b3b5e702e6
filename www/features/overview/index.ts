import { lazy } from '../../ui/lazy';
import { register } from '../registry';

register({ tab: { id: 'overview', label: 'Overview', View: lazy(() => import('./OverviewTab')) } });
