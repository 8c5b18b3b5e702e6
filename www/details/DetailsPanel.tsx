import { useLayoutEffect, useRef } from 'preact/hooks';
import { isDetailsOpen } from '../state/panels';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { NodeView } from './NodeView';
import type { Links } from './parts';
import { SubgraphView } from './SubgraphView';
import { TensorView } from './TensorView';
import './details.css';

export function DetailsPanel({ session }: { session: Session }) {
  const { stage } = session;
  const details = stage.details.value;
  const selection = stage.selection.value;
  const body = useRef<HTMLDivElement>(null);
  const isBefore = selection?.side === 'before' && stage.frame.value?.mode === 'step';

  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
  }, [selection?.kind, selection?.id]);

  // The link that was followed goes away, and would take the keyboard's focus with it.
  const follow = (action: () => void): void => {
    body.current?.focus();
    action();
  };
  const links: Links = {
    select: (kind, id) => follow(() => stage.reveal({ kind, id, side: selection?.side ?? 'after' })),
    step: (step) => follow(() => session.navigate((timeline) => timeline.goTo(step))),
    subgraph: (index) => follow(() => session.navigate((timeline) => timeline.showSubgraph(index))),
  };
  const close = (): void => {
    isDetailsOpen.value = false;
  };

  return (
    <aside class="details" aria-label="Details">
      <div class="toolbar">
        <span class="heading">{details?.kind === 'node' ? 'Operator' : details?.kind}</span>
        {isBefore && <span class="tag">before this step</span>}
        <span class="spacer" />
        <IconButton icon="close" label="Close details" shortcut="Esc" onClick={close} />
      </div>
      <div ref={body} class="details-body" tabIndex={-1}>
        {details?.kind === 'subgraph' && <SubgraphView subgraph={details} links={links} />}
        {details?.kind === 'node' && (
          <NodeView node={details} steps={session.search.value.steps} links={links} />
        )}
        {details?.kind === 'tensor' && <TensorView tensor={details} links={links} />}
      </div>
    </aside>
  );
}
