import { onDemand } from '../../state/onDemand';
import type { Session } from '../../state/session';
import { lazy } from '../../ui/lazy';
import { register } from '../registry';

register({
  menu: [{ label: 'Export a picture…', group: 'share', run: exportGraph }],
  slots: { comparisonToolbar: lazy(() => import('./ExportButton')) },
});

function exportGraph(session: Session): void {
  session.isPlaying.value = false;
  onDemand(session, import('./ExportDialog'), ({ openModelExport }) => openModelExport(session));
}
