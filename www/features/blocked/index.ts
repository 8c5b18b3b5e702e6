import { register } from '../registry';
import { BlockedList } from './BlockedList';
import { NearMisses } from './NearMisses';

register({
  list: {
    id: 'blocked',
    label: 'Not applied',
    View: BlockedList,
    count: ({ search }) => search.value.misses.value?.length,
  },
  slots: { detailsTop: NearMisses },
});
