import type { Format } from '../../lib';
import type { Session } from '../../state/session';
import { FORMAT_NAMES } from '../../ui/text';

export function TargetField({ session }: { session: Session }) {
  return (
    <label class="field" title="The format to save in. It decides which operators a rewrite may use.">
      <span>Target</span>
      <select
        aria-label="Target"
        value={session.settings.value.target}
        onChange={({ currentTarget }) => session.chooseTarget(currentTarget.value as Format)}
      >
        {Object.entries(FORMAT_NAMES).map(([format, name]) => (
          <option key={format} value={format}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
