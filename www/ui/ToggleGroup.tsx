import { Icon, type IconName } from './Icon';

interface Props<Value> {
  label: string;
  /** An option's icon replaces its label where space is short. */
  options: readonly { value: Value; label: string; icon?: IconName; count?: string; tone?: string }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of buttons of which one is pressed. Unlike radio buttons, it leaves the arrow keys to the steps. */
export function ToggleGroup<Value>({ label, options, value, onChange }: Props<Value>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.label}
          type="button"
          title={option.icon && option.label}
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.icon && <Icon name={option.icon} />}
          {option.icon ? <span class="choice-label">{option.label}</span> : option.label}{' '}
          {option.count && (
            <span class="count" data-tone={option.tone}>
              {option.count}
            </span>
          )}
        </button>
      ))}
    </fieldset>
  );
}
