import { useMemo } from 'preact/hooks';
import { subjectKind } from '../../../canvas/picture';
import type { Side } from '../../../canvas/selection';
import type { Shade, Tint } from '../../../canvas/tint';
import type { LayerErrors } from '../../../lib';
import { Legend } from '../../../state/Legend';
import { operatorsOf } from './places';
import { decibels, LEGEND, levelOf } from './shades';
import '../../../ui/heat.css';

/** Which model a pane shows, and for each of that model's operators the card that stands for it. */
export interface Pane {
  isB: boolean;
  cardOf(operator: number): `${'node' | 'group'} ${number}`;
}

interface Props {
  errors: LayerErrors;
  colouring: string;
  /** Without a pane that shows A or B, `otherwise` says why. Keep the object the same between renders. */
  panes: Partial<Record<Side, Pane>>;
  otherwise: string;
}

const UNMEASURED: Shade = { name: 'heat-0', label: '' };

/** Colours each operator by the error of its layer, and a closed group by the largest in it. */
export function ErrorLegend({ errors, colouring, panes, otherwise }: Props) {
  const tint = useMemo((): Tint => {
    const [before, after] = [panes.before, panes.after].map(
      (pane) => pane && shadesOf(errors, colouring, pane),
    );
    return {
      of(sceneKind, id, side) {
        const kind = subjectKind(sceneKind);
        return kind === 'tensor' ? undefined : ({ before, after }[side]?.get(`${kind} ${id}`) ?? UNMEASURED);
      },
    };
  }, [errors, colouring, panes]);
  return (
    <Legend
      tint={tint}
      shades={panes.before || panes.after ? LEGEND : [{ ...UNMEASURED, label: otherwise }]}
    />
  );
}

function shadesOf(
  { layers, worst }: LayerErrors,
  colouring: string,
  { isB, cardOf }: Pane,
): Map<string, Shade> {
  const isOwn = colouring === 'own-error';
  const cards = new Map<string, { ratio: number; isWorst: boolean }>();
  for (const [at, layer] of layers.entries()) {
    const ratio = isOwn ? layer.own_snr_db : layer.total_snr_db;
    for (const card of operatorsOf(layer, isB).map(cardOf)) {
      const known = cards.get(card);
      const isWorst = isOwn && at === worst;
      if (isWorst || !known || (!known.isWorst && ratio < known.ratio)) cards.set(card, { ratio, isWorst });
    }
  }
  return new Map(
    [...cards].map(([card, { ratio, isWorst }]) => [
      card,
      {
        name: `heat-${levelOf(ratio)}`,
        label: (isWorst ? 'worst: ' : '') + decibels(ratio),
        isMarked: isWorst,
      },
    ]),
  );
}
