import { useLayoutEffect, useRef } from 'preact/hooks';
import { CutButtons } from '../cut/CutButtons';
import type { Selection } from '../graph/selection';
import { ShapeField } from '../inputs/ShapeField';
import { Conditions, SizeFailure } from '../inputs/SizeVerdict';
import { ProblemNote } from '../problems/ProblemNote';
import { isDetailsOpen } from '../state/panels';
import type { Session } from '../state/session';
import { IconButton } from '../ui/Icon';
import { NearMisses } from '../whynot/NearMisses';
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
    original: (id) =>
      follow(() =>
        session.navigate((timeline) =>
          timeline.showAtStart(stage.frame.value?.subgraph ?? 0, { kind: 'node', id, side: 'after' }),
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
            subgraph={stage.frame.value?.subgraph}
            node={details}
            steps={session.search.value.steps}
            links={links}
            problems={problemsAt(session, 'node', details.id)}
            nearMisses={<NearMisses node={details.id} session={session} />}
          />
        )}
        {details?.kind === 'tensor' && (
          <TensorView
            subgraph={stage.frame.value?.subgraph}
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
  const subgraph = session.stage.frame.value?.subgraph;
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
