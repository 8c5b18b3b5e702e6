import type { LayerError, LayerErrors } from '../../../lib';
import { Section } from '../../../ui/details/parts';
import { sentence } from '../../../ui/text';
import { layerAt, type Place } from './places';
import { asShare, decibels } from './shades';
import './layers.css';

/** A layer's two errors. */
export function Ratios({ layer }: { layer: LayerError }) {
  return (
    <dl class="layers-ratios">
      {Object.entries({ Own: layer.own_snr_db, Accumulated: layer.total_snr_db }).map(([label, ratio]) => (
        <div key={label}>
          <dt class="muted">{label}</dt>
          <dd>
            <b>{decibels(ratio)}</b> <span class="muted">{asShare(ratio)}</span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Cause({ layer: { cause, excuse } }: { layer: LayerError }) {
  if (!cause) return null;
  return (
    <p class="layers-cause">
      <strong>{sentence(cause.label)}</strong> {cause.message}{' '}
      {excuse && <span class="muted">It counts for less in the choice of the worst. {excuse}</span>}
    </p>
  );
}

/** A section of the details, if the selection is in a layer that was measured. */
export function LayerDetails({ errors, place, title }: { errors: LayerErrors; place: Place; title: string }) {
  const at = layerAt(errors, place);
  const layer = errors.layers[at];
  if (!layer) return null;
  return (
    <Section title={title}>
      <div class="layers-facts">
        {at === errors.worst && <span class="tag tag-warning">Worst layer</span>}
        <Ratios layer={layer} />
        <Cause layer={layer} />
      </div>
    </Section>
  );
}
