import type { Signal } from '@preact/signals';
import { isDetailsOpen, isSidebarOpen } from '../state/panels';
import type { Session } from '../state/session';
import { Choice } from '../ui/Choice';
import { IconButton, type IconName } from '../ui/Icon';

export function Toolbar({ session }: { session: Session }) {
  const { step = 0, mode = 'single' } = session.stage.frame.value ?? {};
  return (
    <div class="toolbar">
      <PanelToggle icon="sidebar" label="Passes and steps" isOpen={isSidebarOpen} />
      <SubgraphPicker session={session} />
      <span class="spacer" />
      <Choice
        label="Panes"
        options={[
          { value: false, label: 'One graph' },
          { value: true, label: step === 0 ? 'Stored and inferred' : 'Before and after' },
        ]}
        value={mode !== 'single'}
        onChange={(compare) => session.timeline.setCompare(compare)}
      />
      <PanelToggle icon="details" label="Details" isOpen={isDetailsOpen} />
    </div>
  );
}

function PanelToggle({ icon, label, isOpen }: { icon: IconName; label: string; isOpen: Signal<boolean> }) {
  const toggle = (): void => {
    isOpen.value = !isOpen.value;
  };
  return <IconButton icon={icon} label={label} isExpanded={isOpen.value} onClick={toggle} />;
}

function SubgraphPicker({ session }: { session: Session }) {
  const { subgraphs } = session.overview;
  if (subgraphs.length < 2) return null;
  return (
    <label class="field">
      <span>Subgraph</span>
      <select
        aria-label="Subgraph"
        value={(session.timeline.destination.value ?? session.stage.frame.value)?.subgraph}
        onChange={({ currentTarget }) =>
          session.navigate((timeline) => timeline.showSubgraph(currentTarget.selectedIndex))
        }
      >
        {subgraphs.map(({ name }, index) => (
          <option key={index} value={index}>
            {index}: {name || 'unnamed'}
          </option>
        ))}
      </select>
    </label>
  );
}
