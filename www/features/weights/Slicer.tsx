import type { Constant, Statistics } from '../../lib';
import type { Session } from '../../state/session';
import { clamp } from '../../ui/math';
import { formatNumber } from '../../ui/text';
import { type Axes, withAxis } from './axes';
import { cellStyle } from './cells';
import { Grid } from './Grid';
import type { Source } from './source';
import type { Viewpoint } from './state';

interface Props {
  session: Session;
  source: Source;
  constant: Constant;
  viewpoint: Viewpoint;
  statistics?: Statistics;
}

export function Slicer({ session, source, constant, viewpoint, statistics }: Props) {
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
  return (
    <div class="slicer">
      {shape.length > 1 && (
        <div class="slicer-bar slicer-axes">
          {axisField('Rows', 'rows')}
          {axisField('Columns', 'columns')}
        </div>
      )}
      <Grid
        session={session}
        source={source}
        shape={shape}
        axes={axes}
        cursor={cursor}
        cells={cellStyle(constant.dtype, source[2], statistics)}
        onMove={setCursor}
      >
        {shape.length > 0 && <IndexFields shape={shape} cursor={cursor} onMove={setCursor} />}
      </Grid>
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
