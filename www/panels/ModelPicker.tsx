import { type Bundle, chooseModel } from '../state/app';

/** The models inside a container. */
export function ModelPicker({ bundle }: { bundle: Bundle }) {
  return (
    <label
      class="field model-picker"
      title={`${bundle.chosen}, one of ${bundle.models.length} models in this file`}
    >
      <span>Model</span>
      <select
        aria-label="Model"
        value={bundle.chosen}
        onChange={({ currentTarget }) => chooseModel(bundle, currentTarget.value)}
      >
        {bundle.models.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
