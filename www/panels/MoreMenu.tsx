import { compareWith } from '../diff/compareWith';
import { showKeys } from '../keys/KeyHelp';
import { onDemand } from '../state/onDemand';
import type { Session } from '../state/session';
import { Icon } from '../ui/Icon';
import { stemOf } from '../ui/saveAs';
import './menu.css';

interface Item {
  label: string;
  run(): void;
}

function exportGraph(session: Session): void {
  session.isPlaying.value = false;
  onDemand(session, import('../export/ExportDialog'), ({ openExport }) => {
    const step = session.stage.frame.value?.step;
    openExport(stemOf(session.name) + (step ? `-step-${step}` : ''));
  });
}

/** In groups, which lines part. */
function itemsFor(session: Session): Item[][] {
  return [
    [
      { label: 'Export a picture…', run: () => exportGraph(session) },
      {
        label: 'Copy link',
        run: () => onDemand(session, import('../link/describe'), (part) => part.copyLink(session)),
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
