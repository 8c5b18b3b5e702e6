import { useLayoutEffect, useRef } from 'preact/hooks';
import { Slot } from '../../features/registry';
import type { Details } from '../../lib';
import { isDetailsOpen } from '../../state/panels';
import type { Session } from '../../state/session';
import { NodeView } from '../../ui/details/NodeView';
import type { Extras, Links } from '../../ui/details/parts';
import { SubgraphView } from '../../ui/details/SubgraphView';
import { TensorView } from '../../ui/details/TensorView';
import { IconButton } from '../../ui/Icon';

export function DetailsPanel({ session }: { session: Session }) {
  const { display } = session;
  const details = display.details.value;
  const selection = display.selection.value;
  const body = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
  }, [selection?.kind, selection?.id]);

  // The link that was followed goes away, and would take the keyboard's focus with it.
  const follow = (action: () => void): void => {
    body.current?.focus();
    action();
  };
  const links: Links = {
    select: (kind, id) => follow(() => display.reveal({ kind, id, side: selection?.side ?? 'after' })),
    step: (step) => follow(() => session.navigate((timeline) => timeline.goTo(step))),
    original: (id) =>
      follow(() =>
        session.navigate((timeline) =>
          timeline.showAtStart(display.frame.value?.subgraph ?? 0, { kind: 'node', id, side: 'after' }),
        ),
      ),
    enter: (callee, node) => follow(() => session.enter(callee, node)),
    reveal: (subgraph, kind, id) => follow(() => session.reveal(subgraph, kind, id)),
  };
  const close = (): void => {
    isDetailsOpen.value = false;
  };

  return (
    <aside class="details" aria-label="Details">
      <div class="toolbar">
        <span class="heading">{details?.kind === 'node' ? 'Operator' : details?.kind}</span>
        {display.isBeforeSelected.value && <span class="tag">before this step</span>}
        <span class="spacer" />
        <IconButton icon="close" label="Close details" shortcut="Esc" onClick={close} />
      </div>
      <div ref={body} class="details-body" tabIndex={-1}>
        {details?.kind === 'subgraph' && (
          <SubgraphView subgraph={details} calls={session.structure.value?.calls ?? []} links={links} />
        )}
        {details?.kind === 'node' && (
          <NodeView
            subgraph={display.frame.value?.subgraph}
            node={details}
            steps={session.search.value.steps.value}
            links={links}
            extras={extrasFor({ session, details })}
          />
        )}
        {details?.kind === 'tensor' && (
          <TensorView
            subgraph={display.frame.value?.subgraph}
            tensor={details}
            links={links}
            extras={extrasFor({ session, details })}
          />
        )}
      </div>
    </aside>
  );
}

function extrasFor(props: { session: Session; details: Details }): Extras {
  return {
    header: <Slot name="detailsHeader" props={props} />,
    links: <Slot name="detailsLinks" props={props} />,
    top: <Slot name="detailsTop" props={props} />,
    bottom: <Slot name="detailsBottom" props={props} />,
  };
}
