import { useLayoutEffect } from 'preact/hooks';
import { DetailsPanel } from '../details/DetailsPanel';
import { Drawer } from '../drawer/Drawer';
import { isSearching, SearchPanel } from '../find/Search';
import { GraphView, type Selection } from '../graph/GraphView';
import { PassCard } from '../passes/PassCard';
import { graphTint, isDetailsOpen, isSidebarOpen } from '../state/panels';
import type { Session } from '../state/session';
import { Callout } from '../ui/Callout';
import { useWindowEvent } from '../ui/useWindowEvent';
import { Activity } from './Activity';
import { Opening } from './Opening';
import { Sidebar } from './Sidebar';
import { Toolbar } from './Toolbar';
import { Transport } from './Transport';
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
          <SearchPanel session={session} />
        ) : (
          isSidebarOpen.value && <Sidebar session={session} />
        )}
        <section class="stage" aria-label="Graph">
          <Toolbar session={session} />
          <div class="stage-graph">
            <Graph session={session} />
            <Activity session={session} />
            <PassCard session={session} />
            <SessionNotice session={session} />
          </div>
          <Drawer session={session} />
        </section>
        {isDetailsOpen.value && <DetailsPanel session={session} />}
      </main>
      <Transport session={session} />
    </>
  );
}

function Graph({ session }: { session: Session }) {
  const { stage } = session;
  const frame = stage.frame.value;
  const kept = session.cut.kept.value;
  if (!frame) return <Opening name={session.name} />;

  function onSelect(selection: Selection | null): void {
    stage.selection.value = selection;
    if (selection) isDetailsOpen.value = true;
  }

  return (
    <GraphView
      scene={frame.scene}
      subgraph={frame.subgraph}
      hasMinimap
      selection={stage.selection.value}
      focus={stage.focus.value}
      problems={session.problemsHere.value}
      kept={kept?.subgraph === frame.subgraph ? kept : undefined}
      tint={graphTint.value}
      onSelect={onSelect}
      onWalk={(selection) => {
        stage.selection.value = selection;
      }}
      onEnter={(callee, node) => session.enter(callee, node)}
      onFold={(group, isOpen) => stage.setGroupOpen(group, isOpen)}
      onPainted={() => {
        stage.painted.value = frame;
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
