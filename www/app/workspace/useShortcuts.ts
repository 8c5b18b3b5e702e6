import { drawerTab, explainedPass, isDetailsOpen, isSidebarOpen, WIDE } from '../../state/panels';
import type { Session } from '../../state/session';
import { useKeys } from '../../ui/keys';

export function useShortcuts(session: Session): void {
  useKeys({
    nextStep: () => session.navigate((timeline) => timeline.move(1)),
    previousStep: () => session.navigate((timeline) => timeline.move(-1)),
    nextPass: () => session.navigate((timeline) => timeline.moveByPass(1)),
    previousPass: () => session.navigate((timeline) => timeline.moveByPass(-1)),
    firstStep: () => session.navigate((timeline) => timeline.goTo(0)),
    lastStep: () => session.navigate((timeline) => timeline.goToEnd()),
    play: () => session.togglePlay(),
    save: ({ repeat }) => repeat || session.saving.start(),
    close: () => closeTopmost(session),
  });
}

/** First a sidebar that covers the graph, then what a click has brought up, and last the drawer. */
function closeTopmost({ display, notice }: Session): void {
  if (isSidebarOpen.value && !matchMedia(WIDE).matches) {
    isSidebarOpen.value = false;
  } else if (display.selection.value || notice.value || explainedPass.value || isDetailsOpen.value) {
    display.selection.value = null;
    notice.value = null;
    explainedPass.value = null;
    isDetailsOpen.value = false;
  } else {
    drawerTab.value = null;
  }
}
