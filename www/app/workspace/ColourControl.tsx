import { features } from '../../features/registry';
import { colouredBy } from '../../state/panels';
import type { Session } from '../../state/session';
import './colours.css';

/** The one control that chooses what colours the graph, with the legend of that choice. */
export function ColourControl({ session }: { session: Session }) {
  const offered = features
    .flatMap(({ colourings }) => colourings ?? [])
    .filter((colouring) => colouring.isOffered?.(session) ?? true);
  const chosen = offered.find(({ id }) => id === colouredBy.value);
  return (
    <div class="colour-control">
      {chosen && <chosen.View session={session} id={chosen.id} />}
      <label class="field">
        <span>Colour by</span>
        <select
          aria-label="Colour by"
          value={chosen?.id ?? ''}
          onChange={({ currentTarget }) => {
            colouredBy.value = currentTarget.value || null;
          }}
        >
          <option value="">Category</option>
          {offered.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      </label>
    </div>
  );
}
