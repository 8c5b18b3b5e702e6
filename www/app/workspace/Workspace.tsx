import { useLayoutEffect } from 'preact/hooks';
import { GraphView } from '../../canvas/GraphView';
import type { Selection } from '../../canvas/selection';
import { Slot } from '../../features/registry';
import { graphTint, isDetailsOpen, isSidebarOpen, sidebarOverlayOf } from '../../state/panels';
import type { Session } from '../../state/session';
import { Callout } from '../../ui/Callout';
import { PAGE_KEYS, useKeys } from '../../ui/keys';
import { useWindowEvent } from '../../ui/useWindowEvent';
import { MODEL_KEYS } from '../keys';
import { Opening } from '../Opening';
import { Activity } from './Activity';
import { closeTopmost } from './closeTopmost';
import { DetailsPanel } from './DetailsPanel';
import { Drawer } from './Drawer';
import { Sidebar } from './Sidebar';
import { Toolbar } from './Toolbar';
import './workspace.css';

export function Workspace({ session }: { session: Session }) {
  useKeys(MODEL_KEYS, { save: ({ repeat }) => repeat || session.saving.start() });
  useKeys(PAGE_KEYS, { close: () => closeTopmost(session) });
  useLayoutEffect(() => () => session.leaveScreen(), [session]);
  // Another program may have changed the model's file while this window lacked the focus.
  useWindowEvent('focus', () => session.confirmUnchanged());
  return (
    <>
      <main class="workspace">
        {sidebarOverlayOf(session) ?? (isSidebarOpen.value && <Sidebar session={session} />)}
        <section class="graph-area" aria-label="Graph">
          <Toolbar session={session} />
          <div class="graph-frame">
            <Graph session={session} />
            <Activity session={session} />
            <Slot name="overlay" props={{ session }} />
            <SessionNotice session={session} />
          </div>
          <Drawer session={session} />
        </section>
        {isDetailsOpen.value && <DetailsPanel session={session} />}
      </main>
      <Slot name="footer" props={{ session }} />
    </>
  );
}

function Graph({ session }: { session: Session }) {
  const { display } = session;
  const frame = display.frame.value;
  const undimmed = display.undimmed.value;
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
      problems={session.flagged.value}
      undimmed={undimmed?.subgraph === frame.subgraph ? undimmed : undefined}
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
