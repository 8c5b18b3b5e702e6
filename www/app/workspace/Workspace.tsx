import { useLayoutEffect } from 'preact/hooks';
import { GraphView, type Selection } from '../../canvas/GraphView';
import { PassCard } from '../../features/passes/PassCard';
import { isSearching, ModelSearchFrame } from '../../features/search/SearchButton';
import { PlaybackBar } from '../../features/steps/PlaybackBar';
import { graphTint, isDetailsOpen, isSidebarOpen } from '../../state/panels';
import type { Session } from '../../state/session';
import { Callout } from '../../ui/Callout';
import { useWindowEvent } from '../../ui/useWindowEvent';
import { Opening } from '../Opening';
import { Activity } from './Activity';
import { DetailsPanel } from './DetailsPanel';
import { Drawer } from './Drawer';
import { Sidebar } from './Sidebar';
import { Toolbar } from './Toolbar';
import { useShortcuts } from './useShortcuts';
import './workspace.css';

export function Workspace({ session }: { session: Session }) {
  useShortcuts(session);
  useLayoutEffect(() => () => session.leaveScreen(), [session]);
  // Whatever changed the file had the focus until now.
  useWindowEvent('focus', () => session.confirmUnchanged());
  return (
    <>
      <main class="workspace">
        {isSearching(session) ? (
          <ModelSearchFrame session={session} />
        ) : (
          isSidebarOpen.value && <Sidebar session={session} />
        )}
        <section class="graph-area" aria-label="Graph">
          <Toolbar session={session} />
          <div class="graph-frame">
            <Graph session={session} />
            <Activity session={session} />
            <PassCard session={session} />
            <SessionNotice session={session} />
          </div>
          <Drawer session={session} />
        </section>
        {isDetailsOpen.value && <DetailsPanel session={session} />}
      </main>
      <PlaybackBar session={session} />
    </>
  );
}

function Graph({ session }: { session: Session }) {
  const { display } = session;
  const frame = display.frame.value;
  const kept = session.cut.kept.value;
  if (!frame) return <Opening name={session.name} />;

  function onSelect(selection: Selection | null): void {
    display.selection.value = selection;
    if (selection) isDetailsOpen.value = true;
  }

  return (
    <GraphView
      scene={frame.scene}
      subgraph={frame.subgraph}
      hasMinimap
      selection={display.selection.value}
      focus={display.focus.value}
      problems={session.problemsHere.value}
      kept={kept?.subgraph === frame.subgraph ? kept : undefined}
      tint={graphTint.value}
      onSelect={onSelect}
      onWalk={(selection) => {
        display.selection.value = selection;
      }}
      onEnter={(callee, node) => session.enter(callee, node)}
      onFold={(group, isOpen) => display.setGroupOpen(group, isOpen)}
      onPainted={() => {
        display.painted.value = frame;
      }}
    />
  );
}

function SessionNotice({ session: { notice } }: { session: Session }) {
  const dismiss = (): void => {
    notice.value = null;
  };
  return notice.value && <Callout {...notice.value} onDismiss={dismiss} />;
}
