import { register } from '../registry';
import { ExplainButton, PassCard } from './PassCard';
import { PassList } from './PassList';
import { TargetField } from './TargetField';

register({
  slots: { header: TargetField, settings: PassList, overlay: PassCard, passActions: ExplainButton },
});
