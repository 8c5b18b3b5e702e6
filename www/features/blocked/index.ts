import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { NearMisses } from './NearMisses';

register({
  list: {
    id: 'blocked',
    label: 'Not applied',
    View: lazy(() => import('./BlockedList')),
    count: ({ search }) => search.value.blocked.value?.length,
  },
  slots: { detailsTop: NearMisses },
});
