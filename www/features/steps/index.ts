import { register } from '../registry';
import { STEP_KEYS } from './keys';
import { PlaybackBar } from './PlaybackBar';
import { StepList } from './StepList';

register({
  list: {
    id: 'steps',
    label: 'Steps',
    View: StepList,
    count: ({ search }) => search.value.steps.value.length,
  },
  keys: STEP_KEYS,
  slots: { footer: PlaybackBar },
});
