import { useMemo, useState } from 'preact/hooks';
import type { Selection } from '../../canvas/selection';
import type { Arena, ArenaBuffer } from '../../lib';
import type { Session } from '../../state/session';
import { Icon } from '../../ui/Icon';
import { formatId, formatNumber } from '../../ui/text';
import { ArenaChart, type Cursor } from './ArenaChart';
import { ArenaPlan, placeOfBuffer } from './arenaPlan';
import { type Place, PlaceLabel, showPlace } from './places';
import './arena.css';

/** Micro's plan of the arena. Choosing in it selects on the graph, and it follows what is selected there. */
export function ArenaView({ session, arena }: { session: Session; arena: Arena }) {
  const plan = useMemo(() => new ArenaPlan(arena), [arena]);
  const fullest = useMemo(() => plan.fullestMoment(), [plan]);
  const selection = session.display.selection.value;
  const subgraph = session.drawnSubgraph.value;
  // The selection alone does not tell the moment of a tensor's life, or which scratch buffer is meant.
  const [chosen, setChosen] = useState<{ plan: ArenaPlan; cursor: Cursor; place?: Place } | null>(null);
  const isOwn = chosen?.plan === plan && isAt(selection, chosen.place);
  const selected = selection ? plan.bufferOf({ ...selection, subgraph }) : undefined;
  const cursor: Cursor = isOwn ? chosen.cursor : { moment: selected?.first ?? fullest, buffer: selected };

  const choose = (next: Cursor): void => {
    const place = next.buffer ? placeOfBuffer(next.buffer) : plan.operatorAt(next.moment);
    setChosen({ plan, cursor: next, place });
    if (place) showPlace(session, place);
    else session.display.selection.value = null;
  };

  const { moment, buffer } = cursor;
  const operator = plan.operatorAt(moment);
  const alive = formatNumber(plan.aliveAt(moment).reduce((sum, { bytes }) => sum + bytes, 0));
  const when = operator
    ? `at ${formatId('op', operator.id, operator.subgraph)}`
    : moment > 0
      ? 'between operators'
      : 'at the start';
  const tensor = buffer?.tensor === undefined ? undefined : placeOfBuffer(buffer);
  const name = tensor ? formatId('t', tensor.id, tensor.subgraph) : 'Scratch buffer';
  return (
    <div class="arena">
      <ArenaChart
        plan={plan}
        cursor={cursor}
        text={`${alive} B alive ${when}${buffer ? `. ${name}: ${extentOf(buffer)}` : ''}`}
        onChoose={choose}
      />
      <div class="arena-caption">
        <div>
          <p>
            <strong>{alive} B</strong>
            <span>
              {moment === fullest ? 'alive, the most,' : 'alive'} {operator ? 'at' : when}
            </span>
            {operator && <PlaceLabel session={session} place={operator} />}
          </p>
          <p>
            {buffer && <span>{extentOf(buffer)}:</span>}
            {tensor ? (
              <PlaceLabel session={session} place={tensor} />
            ) : (
              <span class="muted">
                {buffer ? 'a scratch buffer' : 'Choose a buffer here, or a tensor on the graph.'}
              </span>
            )}
          </p>
        </div>
        <button
          type="button"
          class="button"
          title="A C++ header with the operator resolver and the arena's size"
          data-once
          onClick={() => session.saving.saveMicroHeader()}
        >
          <Icon name="save" />
          Resolver header
        </button>
      </div>
    </div>
  );
}

function isAt(selection: Selection | null, place: Place | undefined): boolean {
  return selection?.kind === place?.kind && selection?.id === place?.id;
}

function extentOf({ bytes, offset }: ArenaBuffer): string {
  return `${formatNumber(bytes)} B at offset ${formatNumber(offset)}`;
}
