import type { Session } from '../state/session';
import { VirtualList } from '../ui/VirtualList';

/** Row 0 is inference, and row `n` is step `n`. */
export function StepList({ session }: { session: Session }) {
  const steps = session.search.value.steps.value;
  const view = session.timeline.destination.value;
  const chosen = view && (view.step > 0 || view.mode === 'inference') ? view.step : null;
  const choose = (row: number): void =>
    session.navigate((timeline) => (row === 0 ? timeline.showInference() : timeline.goTo(row)));
  return (
    <VirtualList label="Steps" count={steps.length + 1} chosen={chosen} rowHeight={66} onChoose={choose}>
      {(row) => (
        <div class="entry">
          <span class="entry-number">{row}</span>
          <strong>{row === 0 ? 'Shape and type inference' : steps[row - 1].pass}</strong>
          <p>
            {row === 0 ? 'What the file stores, beside what follows from its inputs' : steps[row - 1].summary}
          </p>
        </div>
      )}
    </VirtualList>
  );
}
