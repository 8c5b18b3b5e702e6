import type { Signal } from '@preact/signals';
import type { Constant, Statistics } from '../../lib';
import { clamp } from '../../ui/math';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { formatNumber } from '../../ui/text';
import { type Axes, isPlane, withAxis } from './axes';
import { cellStyle } from './cells';
import type { Viewpoint } from './choices';
import { Grid } from './Grid';
import { Pictures } from './Pictures';
import type { Holder, Source } from './source';

interface Props {
  holder: Holder;
  source: Source;
  constant: Constant;
  viewpoint: Viewpoint;
  statistics?: Statistics;
  showsPictures: Signal<boolean>;
}

const LOOKS = [
  { value: true, label: 'Pictures' },
  { value: false, label: 'Numbers' },
];

export function Slicer({ holder, source, constant, viewpoint, statistics, showsPictures }: Props) {
  const { shape } = constant;
  const [axes, cursor] = [viewpoint.axes.value, viewpoint.cursor.value];
  const setCursor = (to: number[]): void => {
    viewpoint.cursor.value = to;
  };
  const axisField = (label: string, direction: keyof Axes) => (
    <label class="field">
      <span>{label}</span>
      <select
        value={axes[direction]}
        onChange={(event) => {
          viewpoint.axes.value = withAxis(axes, direction, Number(event.currentTarget.value));
        }}
      >
        {shape.map((size, axis) => (
          <option key={axis} value={axis}>
            axis {axis} ({formatNumber(size)})
          </option>
        ))}
      </select>
    </label>
  );
  const canPicture = constant.dtype !== 'STRING' && isPlane(shape, axes);
  const setPictures = (isOn: boolean): void => {
    showsPictures.value = isOn;
  };
  const plane = { holder, source, shape, axes, cursor, onMove: setCursor };
  const indexFields = shape.length > 0 && <IndexFields shape={shape} cursor={cursor} onMove={setCursor} />;
  return (
    <div class="slicer">
      {shape.length > 1 && (
        <div class="slicer-bar slicer-axes">
          {canPicture && (
            <ToggleGroup label="Show as" options={LOOKS} value={showsPictures.value} onChange={setPictures} />
          )}
          {axisField('Rows', 'rows')}
          {axisField('Columns', 'columns')}
        </div>
      )}
      {canPicture && showsPictures.value ? (
        <Pictures {...plane} onOpen={() => setPictures(false)}>
          {shape.filter((size) => size > 1).length > 3 && indexFields}
        </Pictures>
      ) : (
        <Grid {...plane} cells={cellStyle(constant.dtype, source[2], statistics)}>
          {indexFields}
        </Grid>
      )}
    </div>
  );
}

function IndexFields(props: { shape: number[]; cursor: number[]; onMove: (cursor: number[]) => void }) {
  const { shape, cursor, onMove } = props;
  return (
    <fieldset class="index-fields" aria-label="Index">
      <span class="muted">Index</span>
      {shape.map((size, axis) =>
        size === 1 ? (
          <span key={axis} class="muted">
            0
          </span>
        ) : (
          <input
            key={axis}
            type="number"
            aria-label={`Index on axis ${axis}`}
            title={`Axis ${axis}: 0 to ${formatNumber(size - 1)}`}
            min={0}
            max={size - 1}
            value={cursor[axis]}
            style={{ '--digits': String(size - 1).length }}
            onInput={({ currentTarget: { valueAsNumber } }) => {
              if (Number.isNaN(valueAsNumber)) return;
              const index = clamp(Math.trunc(valueAsNumber), 0, size - 1);
              onMove(cursor.map((old, at) => (at === axis ? index : old)));
            }}
            onBlur={({ currentTarget }) => {
              currentTarget.valueAsNumber = cursor[axis];
            }}
          />
        ),
      )}
    </fieldset>
  );
}
