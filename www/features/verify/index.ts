import { lazy } from '../../ui/lazy';
import { register } from '../registry';

register({ runView: { id: 'verify', label: 'Verify', View: lazy(() => import('./VerifyView')) } });
