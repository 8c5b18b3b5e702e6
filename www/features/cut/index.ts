import { cutOf } from '../../state/cut';
import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { CutButtons } from './CutButtons';

register({
  tab: { id: 'cut', label: 'Cut', View: lazy(() => import('./CutTab')) },
  slots: { detailsHeader: CutButtons },
  hasUnsavedWork: (session) => cutOf(session).ends.value !== null,
});
