import type { Edit, Scaling } from '../../lib';
import { EditForm, type Editing } from './EditForm';

interface Props {
  editing: Editing;
  title: string;
  hint: string;
  scaling?: Scaling;
  toEdit(scaling: Scaling): Edit;
}

/** A mean and a deviation, each one number or one for each channel. */
export function ScalingForm({ scaling, toEdit, ...rest }: Props) {
  return (
    <EditForm
      {...rest}
      fields={[
        { label: 'Mean', value: scaling?.mean.map(shortest).join(', ') ?? '', placeholder: '0' },
        { label: 'Deviation', value: scaling?.deviation.map(shortest).join(', ') ?? '', placeholder: '1' },
      ]}
      toEdit={(texts) => {
        const [mean, deviation] = [texts[0].trim() || '0', texts[1].trim() || '1'].map(numbersIn);
        if (mean && deviation) return toEdit({ mean, deviation });
        return `The ${mean ? 'deviation' : 'mean'} must be a number such as 127.5, or one for each channel, such as 124, 116, 104.`;
      }}
    />
  );
}

/** Reads a list as it is typed, or pasted from code: `1, 2`, `1 2`, `[1, 2]` or `(1f, 2f)`. */
export function numbersIn(text: string): number[] | undefined {
  const words = text.replaceAll('−', '-').match(/[^\s,;()[\]{}]+/g) ?? [];
  const numbers = words.map((word) => Number(word.replace(/([\d.])f$/i, '$1')));
  return numbers.length > 0 && numbers.every(Number.isFinite) ? numbers : undefined;
}

/** A float32 with the digits that it needs, and not the noise that widening adds. */
function shortest(number: number): number {
  const rounded = Array.from({ length: 9 }, (_, index) => Number(number.toPrecision(index + 1)));
  return rounded.find((own) => Math.fround(own) === number) ?? number;
}
