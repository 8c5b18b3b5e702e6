import { Slot } from '../../features/registry';
import { isDetailsOpen, isSidebarOpen } from '../../state/panels';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { PanelToggle } from '../../ui/PanelToggle';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { SubgraphPicker } from './SubgraphPicker';

export function Toolbar({ session }: { session: Session }) {
  const { step = 0, mode = 'single' } = session.display.frame.value ?? {};
  return (
    <div class="toolbar">
      <PanelToggle icon="sidebar" label="Passes and steps" isOpen={isSidebarOpen} />
      <Breadcrumb session={session} />
      <span class="spacer" />
      <Slot name="toolbar" props={{ session }} />
      <GroupsToggle session={session} />
      <ToggleGroup
        label="Panes"
        options={[
          { value: false, label: 'One graph', icon: 'pane' },
          { value: true, label: step === 0 ? 'Stored and inferred' : 'Before and after', icon: 'panes' },
        ]}
        value={mode !== 'single'}
        onChange={(compare) => session.timeline.setCompare(compare)}
      />
      <PanelToggle icon="details" label="Details" isOpen={isDetailsOpen} />
    </div>
  );
}

function GroupsToggle({ session: { display, structure } }: { session: Session }) {
  const isFolded = display.groups.folding.value !== null;
  if (!isFolded && !structure.value?.hasGroups[display.frame.value?.subgraph ?? 0]) return null;
  return (
    <ToggleGroup
      label="Folding"
      options={[
        { value: false, label: 'Operators' },
        { value: true, label: 'Groups' },
      ]}
      value={isFolded}
      onChange={(fold) => display.setFolded(fold)}
    />
  );
}

/** The operators that lead to the drawn subgraph, and then that subgraph among all the others. */
function Breadcrumb({ session }: { session: Session }) {
  const { subgraphs } = session.summary;
  if (subgraphs.length < 2) return null;
  const calls = session.callPath.to(session.drawnSubgraph.value, session.structure.value?.calls ?? []);
  return (
    <nav class="breadcrumb" aria-label="Callers">
      {calls.map(({ caller, node }) => (
        <button
          key={caller}
          type="button"
          title={`Back to ${node.label}`}
          onClick={() => session.reveal(caller, 'node', node.id)}
        >
          <span>{subgraphs[caller].name || `subgraph ${caller}`}</span>
          <Icon name="next" />
        </button>
      ))}
      <SubgraphPicker session={session} label={calls.at(-1)?.role ?? 'Subgraph'} />
    </nav>
  );
}
