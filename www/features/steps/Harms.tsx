import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';

/** What the steps from `first` to `last` make worse on a device, which takes a pass that the user named, or an edit's warnings. */
export function Harms({ session, first, last }: { session: Session; first: number; last: number }) {
  return session.search.value.harmsOf(first, last).map((harm) => (
    <p key={harm} class="harm">
      <Icon name="warning" />
      {harm}
    </p>
  ));
}
