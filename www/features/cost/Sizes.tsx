import type { CostSheet } from '../../lib';

const LARGEST_SIZE = 2 ** 31 - 1;

/** Fields for the values of symbolic sizes, at which the cost's expressions are evaluated. */
export function Sizes({ sheet, onChange }: { sheet: CostSheet; onChange(name: string, size: number): void }) {
  if (sheet.sizes.length === 0) return null;
  return (
    <div class="cost-sizes">
      <span class="muted">Numbers, order and colours are at</span>
      {sheet.sizes.map(([name, size]) => (
        <label key={name}>
          {name} ={' '}
          <input
            type="number"
            required
            min={1}
            max={LARGEST_SIZE}
            defaultValue={size}
            onChange={({ currentTarget }) =>
              currentTarget.reportValidity() && onChange(name, currentTarget.valueAsNumber)
            }
          />
        </label>
      ))}
      {!sheet.runs && <span class="tag tag-warning">The model does not run at these sizes</span>}
    </div>
  );
}
