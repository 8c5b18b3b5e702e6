import { features, type MenuItem } from '../../features/registry';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { showKeys } from '../help/KeyHelp';
import './menu.css';

const LAST_ITEMS: MenuItem[] = [
  {
    label: 'Save bundle',
    group: 'save',
    isOffered: ({ origin }) => Boolean(origin.bundle),
    run: (session) => session.saving.start('bundle'),
  },
  { label: 'Save as C array', group: 'save', run: (session) => session.saving.start('C array') },
  { label: 'Keyboard shortcuts', group: 'help', run: showKeys },
];

/** The menu of actions that are too seldom needed for a button of their own. */
export function MoreMenu({ session }: { session: Session }) {
  const items = [...features.flatMap(({ menu }) => menu ?? []), ...LAST_ITEMS].filter(
    ({ isOffered }) => isOffered?.(session) ?? true,
  );
  return (
    <>
      <button type="button" class="icon-button" aria-label="More" title="More" popovertarget="more-menu">
        <Icon name="more" />
      </button>
      <div id="more-menu" class="menu" popover="auto">
        {[...Map.groupBy(items, ({ group }) => group)].map(([name, group]) => (
          <div key={name}>
            {group.map(({ label, run }) => (
              <button
                key={label}
                type="button"
                popovertarget="more-menu"
                popovertargetaction="hide"
                data-once
                onClick={() => run(session)}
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
