interface Props<Value> {
  label: string;
  options: readonly { value: Value; label: string; count?: string; tone?: string }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of buttons of which one is pressed. Unlike radio buttons, it leaves the arrow keys to the steps. */
export function Choice<Value>({ label, options, value, onChange }: Props<Value>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.label}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}{' '}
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
