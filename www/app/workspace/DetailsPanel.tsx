import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Selection } from '../../canvas/selection';
import { NearMisses } from '../../features/blocked/NearMisses';
import { CutButtons } from '../../features/cut/CutButtons';
import { ShapeField } from '../../features/inputs/ShapeField';
import { Conditions, SizeFailure } from '../../features/inputs/SizeVerdict';
import { isDetailsOpen } from '../../state/panels';
import type { Session } from '../../state/session';
import { NodeView } from '../../ui/details/NodeView';
import type { Links } from '../../ui/details/parts';
import { SubgraphView } from '../../ui/details/SubgraphView';
import { TensorView } from '../../ui/details/TensorView';
import { IconButton } from '../../ui/Icon';
import { ProblemNote } from '../../ui/ProblemNote';
import '../../ui/details/details.css';

export function DetailsPanel({ session }: { session: Session }) {
  const { display } = session;
  const details = display.details.value;
  const selection = display.selection.value;
  const body = useRef<HTMLDivElement>(null);
  const isBefore = selection?.side === 'before' && display.frame.value?.mode === 'step';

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
        {isBefore && <span class="tag">before this step</span>}
        <span class="spacer" />
        <IconButton icon="close" label="Close details" shortcut="Esc" onClick={close} />
      </div>
      <div ref={body} class="details-body" tabIndex={-1}>
        {details?.kind === 'subgraph' && (
          <SubgraphView subgraph={details} calls={session.survey.value?.calls ?? []} links={links} />
        )}
        {details?.kind === 'node' && (
          <NodeView
            subgraph={display.frame.value?.subgraph}
            node={details}
            steps={session.search.value.steps}
            links={links}
            problems={problemsAt(session, 'node', details.id)}
            nearMisses={<NearMisses node={details.id} session={session} />}
          />
        )}
        {details?.kind === 'tensor' && (
          <TensorView
            subgraph={display.frame.value?.subgraph}
            tensor={details}
            links={links}
            problems={problemsAt(session, 'tensor', details.summary.id)}
            actions={<CutButtons session={session} tensor={details.summary} />}
            resizer={resizerOf(session, details.summary.id)}
          />
        )}
      </div>
    </aside>
  );
}

function problemsAt(session: Session, kind: Selection['kind'], id: number) {
  const problems = session.problemsHere.value.filter((problem) => problem[kind]?.id === id);
  return problems.map((problem, index) => (
    <ProblemNote key={index} problem={problem} session={session} at={{ kind, id, side: 'after' }} />
  ));
}

function resizerOf(session: Session, id: number) {
  const subgraph = session.display.frame.value?.subgraph;
  const input = session.assumptions.inputs.value.find(
    (input) => input.subgraph === subgraph && input.id === id,
  );
  if (!input) return null;
  return (
    <>
      <ShapeField key={`${subgraph} ${id}`} input={input} session={session} />
      <SizeFailure session={session} />
      <Conditions session={session} subgraph={input.subgraph} />
    </>
  );
}
