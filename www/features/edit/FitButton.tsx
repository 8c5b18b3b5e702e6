import type { Session } from '../../state/session';
import { EditButton } from '../../views/editing/EditButton';
import type { Slots } from '../registry';

/** Every size that is tried or typed. They change together, since the graph may tie them. */
function triedShapes({ assumptions }: Session) {
  return assumptions.inputs.value.flatMap((input) => {
    const shape = assumptions.typedFor(input) ?? (input.is_resized ? input.shape : undefined);
    return shape ? [{ input, shape }] : [];
  });
}

export function FitButton({ session }: { session: Session }) {
  const shapes = triedShapes(session);
  const isNeeded = session.allProblems.value?.failure !== undefined;
  return (
    <div class="edit-actions">
      <EditButton
        title="Store this size, and rewrite the constants that pin the old one"
        subject={shapes.map(({ shape }) => shape).join(' ')}
        class={`button button-small ${isNeeded ? 'button-primary' : ''}`}
        isSpent
        run={(onAnswer) =>
          session.edits.fit(shapes, (refusal) => {
            if (!refusal) for (const { input } of shapes) session.assumptions.type(input, input.shape);
            return onAnswer(refusal);
          })
        }
      >
        Make it fit
      </EditButton>
    </div>
  );
}

/** In the details of the operator or constant at which a size fails. */
export function FitOnProblem({ session, details }: Slots['detailsHeader']) {
  const { problems = [], failure = -1 } = session.allProblems.value ?? {};
  const problem = problems[failure];
  if (problem?.subgraph !== session.drawnSubgraph.value || details.kind === 'subgraph') return null;
  const id = details.kind === 'node' ? details.id : details.summary.id;
  return problem[details.kind]?.id === id ? <FitButton session={session} /> : null;
}
