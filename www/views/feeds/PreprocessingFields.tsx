import { useState } from 'preact/hooks';
import type { Normalization, Preprocessing } from '../../lib';

interface Props {
  value: Preprocessing;
  onChange(changes: Partial<Preprocessing>): void;
}

type Terms = Extract<Normalization, object>['custom'];

const RESIZES = { stretch: 'Stretch', crop: 'Crop the middle', letterbox: 'Add bars' };
const ORDERS = { rgb: 'RGB', bgr: 'BGR' };
const LAYOUTS = { '': 'Auto', nhwc: 'Channels last', nchw: 'Channels first' };
const RANGES = {
  '': 'Auto',
  '0..1': '0 to 1',
  '-1..1': '−1 to 1',
  '0..255': '0 to 255',
  imagenet: 'ImageNet',
  custom: 'Custom',
};
const FIRST_TERMS: Terms = { mean: [127.5], deviation: [127.5] };

/** How a picture becomes an input. */
export function PreprocessingFields({ value, onChange }: Props) {
  const { resize = 'stretch', channels = 'rgb', layout, normalization } = value;
  const terms = typeof normalization === 'object' ? normalization?.custom : undefined;
  const setTerms = (changes: Partial<Terms>): void =>
    onChange({ normalization: { custom: { ...FIRST_TERMS, ...terms, ...changes } } });
  return (
    <div class="preprocessing">
      <Choice
        label="Pixels"
        options={RANGES}
        value={typeof normalization === 'string' ? normalization : terms ? 'custom' : ''}
        onChange={(range) =>
          range === 'custom' ? setTerms({}) : onChange({ normalization: range || undefined })
        }
      />
      <Choice label="Resize" options={RESIZES} value={resize} onChange={(resize) => onChange({ resize })} />
      {terms && <Numbers label="Mean" value={terms.mean} onChange={(mean) => setTerms({ mean })} />}
      {terms && (
        <Numbers
          label="Deviation"
          value={terms.deviation}
          onChange={(deviation) => setTerms({ deviation })}
        />
      )}
      <Choice
        label="Colours"
        options={ORDERS}
        value={channels}
        onChange={(channels) => onChange({ channels })}
      />
      <Choice
        label="Layout"
        options={LAYOUTS}
        value={layout ?? ''}
        onChange={(to) => onChange({ layout: to || undefined })}
      />
    </div>
  );
}

function Choice<Value extends string>(props: {
  label: string;
  options: Record<Value, string>;
  value: NoInfer<Value>;
  onChange(value: Value): void;
}) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <select
        aria-label={props.label}
        value={props.value}
        onChange={({ currentTarget }) => props.onChange(currentTarget.value as Value)}
      >
        {Object.entries<string>(props.options).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

/** One number, or one for each channel. */
function Numbers({
  label,
  value,
  onChange,
}: {
  label: string;
  value: number[];
  onChange(to: number[]): void;
}) {
  const [text, setText] = useState(value.join(', '));
  const numbers = (text.replaceAll('−', '-').match(/[^\s,;[\]()]+/g) ?? []).map(Number);
  const isValid = numbers.length > 0 && numbers.every(Number.isFinite);
  return (
    <label class="field">
      <span>{label}</span>
      <input
        value={text}
        aria-invalid={!isValid}
        title="One number, or one for each channel. A pixel of 0 to 255 becomes (pixel − mean) / deviation."
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onChange={() => isValid && onChange(numbers)}
      />
    </label>
  );
}
