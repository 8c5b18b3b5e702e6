import { subjectKind } from '../../canvas/picture';
import type { Side } from '../../canvas/selection';
import type { Shade, Tint } from '../../canvas/tint';
import type { Scene } from '../../lib';
import { formatNumber } from '../../ui/text';
import type { Spots } from './spots';
import { OUTCOMES, type Outcome, shadeName } from './words';

type Name = ReturnType<typeof shadeName>;
type Tally = Record<Name, number>;

const WORST_FIRST: Name[] = ['refused', 'unknown', 'stranded'];
const ON_DEVICE: Shade = { name: 'device', label: '' };
/** For an operator that a step has just made, until the core has placed it. */
const PENDING: Shade = { name: 'pending', label: '' };

const newTally = (): Tally => ({ device: 0, stranded: 0, unknown: 0, refused: 0 });

/** The stranded are not marked: there may be so many that they would hide their causes. */
function ofOperator(outcome: Outcome | undefined): Shade {
  if (!outcome || outcome === 'device') return outcome ? ON_DEVICE : PENDING;
  return { name: shadeName(outcome), label: OUTCOMES[outcome], isMarked: outcome !== 'stranded' };
}

/** A closed group takes the shade of the worst that it hides. */
function ofGroup(tally: Tally | undefined): Shade {
  const name = tally && WORST_FIRST.find((name) => tally[name] > 0);
  if (!name) return tally ? ON_DEVICE : PENDING;
  return { name, label: `${formatNumber(tally[name])} ${name}`, isMarked: name !== 'stranded' };
}

function tallyGroups({ hidingGroups }: Scene, spots: Spots | undefined): Map<number, Tally> {
  const groups = new Map<number, Tally>();
  for (const [id, outcome] of (hidingGroups.length > 0 && spots?.outcomes) || []) {
    const tally = groups.get(hidingGroups[id]) ?? newTally();
    tally[shadeName(outcome)]++;
    groups.set(hidingGroups[id], tally);
  }
  return groups;
}

export function tintOf(scene: Scene, spots: Record<Side, Spots | undefined>): Tint {
  const groups = { before: tallyGroups(scene, spots.before), after: tallyGroups(scene, spots.after) };
  return {
    of(sceneKind, id, side) {
      const kind = subjectKind(sceneKind);
      if (kind === 'tensor') return undefined;
      return kind === 'node' ? ofOperator(spots[side]?.outcomes.get(id)) : ofGroup(groups[side].get(id));
    },
  };
}

/** The shades that are in use, each with its number of operators. The refused are counted down to 0. */
export function legendOf({ outcomes, loads }: Spots): Shade[] {
  const tally = newTally();
  for (const outcome of outcomes.values()) tally[shadeName(outcome)]++;
  const entry = (name: Name, words: string = name): Shade => ({
    name,
    label: `${formatNumber(tally[name])} ${words}`,
  });
  return [
    entry('device', loads ? OUTCOMES.device : 'taken'),
    ...(['stranded', 'unknown'] as const).filter((name) => tally[name] > 0).map((name) => entry(name)),
    loads || tally.refused > 0 ? entry('refused') : { name: 'refused', label: 'but the model does not load' },
  ];
}
