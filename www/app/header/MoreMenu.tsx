import { compareWith } from '../../features/compare/compareWith';
import type { Frame } from '../../state/display';
import { onDemand } from '../../state/onDemand';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { showKeys } from '../help/KeyHelp';
import './menu.css';

interface Item {
  label: string;
  run(): void;
}

function exportGraph(session: Session): void {
  session.isPlaying.value = false;
  onDemand(session, import('../../features/export/ExportDialog'), ({ openExport }) => {
    const frame = session.display.frame.value;
    if (frame) openExport([session.stem, ...wordsFor(frame)].join('-'));
  });
}

/** What tells this picture from the model's others. The usual is one pane at step 0, and two at a later step. */
function wordsFor({ step, since, subgraph, mode, folding }: Frame): string[] {
  return [
    step > 0 && (mode === 'step' && since < step - 1 ? `steps-${since + 1}-to-${step}` : `step-${step}`),
    step > 0 && mode === 'single' && 'after',
    mode === 'inference' && 'stored-and-inferred',
    subgraph > 0 && `subgraph-${subgraph}`,
    folding !== null && 'groups',
  ].filter((word) => word !== false);
}

/** In groups, which lines part. */
function itemsFor(session: Session): Item[][] {
  return [
    [
      { label: 'Export a picture…', run: () => exportGraph(session) },
      {
        label: 'Copy link',
        run: () =>
          onDemand(session, import('../../features/link/describe'), (part) => part.copyLink(session)),
      },
    ],
    [{ label: 'Compare with…', run: () => compareWith(session) }],
    [{ label: 'Save as C array', run: () => session.saving.start('C array') }],
    [{ label: 'Keyboard shortcuts', run: showKeys }],
  ];
}

/** What is too seldom needed for a button of its own. */
export function MoreMenu({ session }: { session: Session }) {
  return (
    <>
      <button type="button" class="icon-button" aria-label="More" title="More" popovertarget="more-menu">
        <Icon name="more" />
      </button>
      <div id="more-menu" class="menu" popover="auto">
        {itemsFor(session).map((group) => (
          <div key={group[0].label}>
            {group.map(({ label, run }) => (
              <button
                key={label}
                type="button"
                popovertarget="more-menu"
                popovertargetaction="hide"
                data-once
                onClick={run}
              >
                {label}
              </button>
            ))}
          </div>
        ))}
      </div>
    </>
  );
}
