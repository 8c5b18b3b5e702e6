import { drawerTab, explainedPass, isDetailsOpen, isSidebarOpen, WIDE } from '../../state/panels';
import type { Session } from '../../state/session';

/** What Esc closes: first a sidebar that covers the graph, then what a click has brought up, and last the drawer. */
export function closeTopmost({ display, notice }: Session): void {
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
