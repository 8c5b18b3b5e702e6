import type { Signal } from '@preact/signals';
import type { Offer } from './DrawerFrame';
import './colours.css';

/** The one control that chooses what colours the graph, with the legend of that choice. */
export function ColourControl({
  offered,
  choice,
}: {
  offered: readonly Offer[];
  choice: Signal<string | null>;
}) {
  const chosen = offered.find(({ id }) => id === choice.value);
  return (
    <div class="colour-control">
      {chosen?.content}
      <label class="field">
        <span>Colour by</span>
        <select
          aria-label="Colour by"
          value={chosen?.id ?? ''}
          onChange={({ currentTarget }) => {
            choice.value = currentTarget.value || null;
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
