import { explainedPass, isDetailsOpen } from '../state/panels';
import type { Session } from '../state/session';
import { useWindowEvent } from '../ui/useWindowEvent';

/** Controls that have their own use for the arrow keys. */
const TAKES_KEYS = 'select, textarea, input:not([type=checkbox]), :popover-open *';

type Keys = Record<string, (() => void) | undefined>;

export function useShortcuts(session: Session): void {
  const plain: Keys = {
    ArrowRight: () => session.navigate((timeline) => timeline.move(1)),
    ArrowLeft: () => session.navigate((timeline) => timeline.move(-1)),
    Home: () => session.navigate((timeline) => timeline.goTo(0)),
    End: () => session.navigate((timeline) => timeline.goToEnd()),
    p: () => session.togglePlay(),
    Escape: () => {
      session.stage.selection.value = null;
      session.notice.value = null;
      explainedPass.value = null;
      isDetailsOpen.value = false;
    },
  };
  const withShift: typeof plain = {
    ArrowRight: () => session.navigate((timeline) => timeline.moveByPass(1)),
    ArrowLeft: () => session.navigate((timeline) => timeline.moveByPass(-1)),
  };
  const withControl: typeof plain = { s: () => session.saving.start() };
  useShortcutKeys({ plain, withShift, withControl });
}

export function useShortcutKeys({
  plain,
  withShift = {},
  withControl = {},
}: {
  plain: Keys;
  withShift?: Keys;
  withControl?: Keys;
}): void {
  useWindowEvent('keydown', (event) => {
    const hasControl = event.ctrlKey || event.metaKey;
    const isTaken = !hasControl && event.target instanceof Element && event.target.matches(TAKES_KEYS);
    const action = (hasControl ? withControl : event.shiftKey ? withShift : plain)[event.key];
    if (!action || isTaken || event.defaultPrevented || event.altKey || (hasControl && event.shiftKey))
      return;
    event.preventDefault();
    action();
  });
}
