import type { Frame } from '../../state/display';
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
  onDemand(session, import('./ExportDialog'), ({ openExport }) => {
    const frame = session.display.frame.value;
    if (frame) openExport([session.stem, ...wordsFor(frame)].join('-'));
  });
}

/**
 * The words of a file's name that tell this view from the model's others. The usual views need no word for
 * their panes.
 */
function wordsFor({ step, since, subgraph, mode, folding }: Frame): string[] {
  return [
    step > 0 && (mode === 'step' && since < step - 1 ? `steps-${since + 1}-to-${step}` : `step-${step}`),
    step > 0 && mode === 'single' && 'after',
    mode === 'inference' && 'stored-and-inferred',
    subgraph > 0 && `subgraph-${subgraph}`,
    folding !== null && 'groups',
  ].filter((word) => word !== false);
}
