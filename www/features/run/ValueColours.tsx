import { useMemo } from 'preact/hooks';
import { subjectKind } from '../../canvas/picture';
import type { Shade, Tint } from '../../canvas/tint';
import type { FindingKind, Measured, Scene } from '../../lib';
import { Legend } from '../../state/Legend';
import { staleness } from '../../state/replica';
import type { Session } from '../../state/session';
import { rounded } from '../../views/values/text';
import { holdsAt, KINDS } from './findings';
import { type Result, resultOf } from './result';
import './shades.css';

/** The largest magnitude of each level but the last. */
const MAGNITUDES = [1, 10, 100];
const LEVELS: Shade[] = [
  ...MAGNITUDES.map((most, level) => ({
    name: `value-${level}`,
    label: `${level === 0 ? 'within ' : ''}±${most}`,
  })),
  { name: `value-${MAGNITUDES.length}`, label: 'beyond' },
];
const NOT_RUN: Shade = { name: 'value-none', label: '' };
const WORST_FIRST = Object.keys(KINDS) as FindingKind[];

/** What a card's tensors hold together. */
interface Summary {
  range?: [number, number];
  kind?: FindingKind;
  isFirst?: boolean;
}

/** Colours each card by how large its values are, unless something is amiss with them. */
export default function ValueColours({ session }: { session: Session }) {
  const [result, frame] = [resultOf(session).value, session.display.frame.value];
  const after = Boolean(result && holdsAt(session, result));
  const before = Boolean(result && frame && holdsAt(session, result, frame.since));
  const cards = useMemo(() => result && frame && summarize(result, frame.scene), [result, frame]);
  const tint = useMemo(
    (): Tint => ({
      of(sceneKind, id, side) {
        const kind = subjectKind(sceneKind);
        const summary = { before, after }[side] ? cards?.get(`${kind} ${id}`) : undefined;
        return summary ? shadeOf(summary) : kind === 'tensor' ? undefined : NOT_RUN;
      },
    }),
    [cards, before, after],
  );
  if (!result || !cards) return null;
  const kinds = new Set([...cards.values()].map(({ kind }) => kind));
  const amiss = WORST_FIRST.filter((kind) => kinds.has(kind)).map((kind) => shadeOf({ kind }));
  const none = { ...NOT_RUN, label: `The values are ${staleness(session, result) ?? 'of another subgraph'}` };
  return <Legend tint={tint} shades={before || after ? [...LEVELS, ...amiss] : [none]} />;
}

function summarize({ report, findings }: Result, { hidingGroups }: Scene): Map<string, Summary> {
  const cards = new Map<string, Summary>();
  const add = (card: string, { tensor, measure: { range, nans, infinities } }: Measured): void => {
    const old = cards.get(card) ?? {};
    const own = nans > 0 ? 'nan' : infinities > 0 ? 'infinity' : findings.get(tensor)?.kind;
    cards.set(card, {
      range:
        old.range && range
          ? [Math.min(old.range[0], range[0]), Math.max(old.range[1], range[1])]
          : (range ?? old.range),
      kind: WORST_FIRST.find((kind) => kind === own || kind === old.kind),
      isFirst: old.isFirst || findings.has(tensor),
    });
  };
  for (const measured of report.tensors) {
    const { tensor, operator } = measured;
    add(`tensor ${tensor}`, measured);
    if (operator === undefined) continue;
    add(`node ${operator}`, measured);
    if (hidingGroups[operator] >= 0) add(`group ${hidingGroups[operator]}`, measured);
  }
  return cards;
}

/** NaN spreads to all that follows, so only the card where it starts is marked. */
function shadeOf({ range, kind, isFirst }: Summary): Shade {
  if (kind) return { name: `value-${kind}`, label: KINDS[kind].label, isMarked: isFirst };
  if (!range) return NOT_RUN;
  const level = MAGNITUDES.filter((most) => Math.max(-range[0], range[1]) > most * 1.0001).length;
  return { name: `value-${level}`, label: range.map((end) => rounded(end, 2)).join(' to ') };
}
