// Between layers, and the operators and tensors that the graph shows.
import type { Selection } from '../../../canvas/selection';
import type { LayerError, LayerErrors } from '../../../lib';

/** An operator or a tensor, by its number in A or in B. */
export interface Place {
  isB: boolean;
  kind: Selection['kind'];
  id: number;
}

export const COLOURINGS = [
  { id: 'own-error', label: 'Own error' },
  { id: 'total-error', label: 'Accumulated error' },
] as const;

/** A's operators in a layer, or B's. */
export function operatorsOf(layer: LayerError, isB: boolean): number[] {
  return isB ? layer.operators_b : layer.operators_a;
}

/** The position of the first layer that has the place, or -1. */
export function layerAt({ layers }: LayerErrors, { isB, kind, id }: Place): number {
  return layers.findIndex((layer) =>
    kind === 'node' ? operatorsOf(layer, isB).includes(id) : (isB ? layer.tensor_b : layer.tensor_a) === id,
  );
}

/** The operator that ends a layer, in the model asked for if that has one there. */
export function placeOf(layer: LayerError, prefersB = true): Place {
  const [a, b] = [layer.operators_a.at(-1), layer.operators_b.at(-1)];
  if (a !== undefined && (b === undefined || !prefersB)) return { isB: false, kind: 'node', id: a };
  return b === undefined
    ? { isB: true, kind: 'tensor', id: layer.tensor_b }
    : { isB: true, kind: 'node', id: b };
}
