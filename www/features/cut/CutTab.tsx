import { useEffect, useRef } from 'preact/hooks';
import type { Cut, Part, PortView } from '../../lib';
import { type Chosen, cutOf, type End, type Ends } from '../../state/cut';
import type { Session } from '../../state/session';
import { useQuery } from '../../state/useQuery';
import { Section, ShowMoreList, Warnings } from '../../ui/details/parts';
import { Icon, IconButton } from '../../ui/Icon';
import { PortRow } from '../../ui/PortRow';
import { formatId, formatNumber, pluralize } from '../../ui/text';
import './cut.css';

const SIDES = [
  { end: 'from', title: 'Inputs', ports: 'inputs', added: 'also needed' },
  { end: 'to', title: 'Outputs', ports: 'outputs', added: 'default' },
] as const;

export default function CutTab({ session }: { session: Session }) {
  const ends = cutOf(session).ends.value;
  const tab = useRef<HTMLDivElement>(null);
  // A button that removes itself would take the keyboard's focus with it.
  const keepFocus = (): void => tab.current?.focus();
  return (
    <div ref={tab} class="cut" tabIndex={-1}>
      <Warnings
        lines={cutOf(session).forgotten.value.map(
          ({ name }) => `The steps have changed, so ${name}, which one of them made, has left the cut.`,
        )}
      />
      {ends ? (
        <Plan key={ends.subgraph} session={session} ends={ends} keepFocus={keepFocus} />
      ) : (
        <p class="cut-empty muted">
          Save a part of the model as a model that runs. Select a tensor, and choose <b>Start a cut here</b>{' '}
          or <b>End a cut here</b> in its details.
        </p>
      )}
      <OtherCuts session={session} keepFocus={keepFocus} />
    </div>
  );
}

function OtherCuts({ session, keepFocus }: { session: Session; keepFocus: () => void }) {
  const others = cutOf(session).others.value;
  if (others.length === 0) return null;
  const show = (ends: Ends): void => {
    keepFocus();
    cutOf(session).choose(ends);
    session.navigate((timeline) => timeline.showSubgraph(ends.subgraph));
  };
  return (
    <p class="cut-elsewhere">
      <span class="muted">A cut lies in one subgraph. You have also begun one in</span>
      {others.map((ends) => (
        <button key={ends.subgraph} type="button" class="button" onClick={() => show(ends)}>
          Subgraph {ends.subgraph}
        </button>
      ))}
    </p>
  );
}

interface DroppedProps {
  session: Session;
  ends: Ends;
  part: Part;
}

/** Offers to keep outputs beside the part, such as a recurrent layer's state, which are seldom dropped on purpose. */
function KeepOffer({ session, ends, part, keepFocus }: DroppedProps & { keepFocus: () => void }) {
  const keepable = part.dropped_outputs.filter(({ can_be_kept }) => can_be_kept).map(({ port }) => port);
  if (keepable.length === 0) return null;
  const keep = (): void => {
    keepFocus();
    const to = [...part.outputs, ...keepable].map(({ tensor, name }) => ({ id: tensor, name }));
    cutOf(session).choose({ ...ends, to });
  };
  const outputs = pluralize(keepable.length, 'output');
  return (
    <p class="caution cut-offer">
      This drops {outputs} beside the part, which may be a layer's state.
      <button type="button" class="button" data-once onClick={keep}>
        Keep {outputs}
      </button>
    </p>
  );
}

function DroppedOutputs({ session, ends, part }: DroppedProps) {
  return (
    <Section title="Dropped outputs">
      <ShowMoreList items={part.dropped_outputs}>
        {({ port, can_be_kept }) => (
          <PortRow
            onShow={session.showTensor}
            subgraph={ends.subgraph}
            tensor={port.tensor}
            name={port.name}
            port={port}
          >
            {can_be_kept ? (
              <span class="tag tag-warning">can be kept</span>
            ) : (
              <span class="tag">past the cut</span>
            )}
          </PortRow>
        )}
      </ShowMoreList>
    </Section>
  );
}

function Plan({ session, ends, keepFocus }: { session: Session; ends: Ends; keepFocus: () => void }) {
  const { subgraph } = ends;
  const cut: Cut = { subgraph, from: ends.from.map(({ id }) => id), to: ends.to.map(({ id }) => id) };
  const { value: part, refusal, isStale } = useQuery(session, 'part', cut);
  useDimming(session, subgraph, part);
  const remove = (end: End, tensor: Chosen): void => {
    keepFocus();
    cutOf(session).toggle(subgraph, end, tensor);
  };
  const clear = (): void => {
    keepFocus();
    cutOf(session).choose({ subgraph, from: [], to: [] });
  };
  return (
    <>
      <header>
        <p role="status">{part ? summary(part) : refusal && 'No part yet'}</p>
        <button type="button" class="button" onClick={clear}>
          Clear
        </button>
        {part && (
          <button
            type="button"
            class="button button-primary"
            data-once
            aria-busy={session.saving.isBusy.value}
            onClick={() => session.saving.start(cut)}
          >
            <Icon name="save" />
            Save part
          </button>
        )}
      </header>
      {part && <KeepOffer session={session} ends={ends} part={part} keepFocus={keepFocus} />}
      <Warnings lines={refusal ? [refusal] : (part?.warnings ?? [])} />
      <div class="cut-sides">
        {SIDES.map(({ end, title, ports, added }) => (
          <Section key={end} title={title}>
            <ShowMoreList items={rowsOf(ends[end], part?.[ports] ?? [])}>
              {({ id, name, port, isChosen }) => (
                <PortRow onShow={session.showTensor} subgraph={subgraph} tensor={id} name={name} port={port}>
                  {part && !port && !isStale && <span class="tag tag-warning">not needed</span>}
                  {isChosen ? (
                    <IconButton
                      icon="close"
                      label={`Remove ${name || formatId('t', id, subgraph)}`}
                      onClick={() => remove(end, { id, name })}
                    />
                  ) : (
                    <span class="tag">{added}</span>
                  )}
                </PortRow>
              )}
            </ShowMoreList>
          </Section>
        ))}
        {part && part.dropped_outputs.length > 0 && (
          <DroppedOutputs session={session} ends={ends} part={part} />
        )}
      </div>
    </>
  );
}

function summary({ operators_before, operators_after, kept_subgraphs }: Part): string {
  const subgraphs = kept_subgraphs.length > 1 ? `, in ${pluralize(kept_subgraphs.length, 'subgraph')}` : '';
  return `Keeps ${formatNumber(operators_after)} of ${pluralize(operators_before, 'operator')}${subgraphs}`;
}

/** The chosen tensors, and then those that the core added. */
function rowsOf(chosen: readonly Chosen[], ports: PortView[]) {
  const portOf = (id: number): PortView | undefined => ports.find((port) => port.tensor === id);
  const added = ports.filter((port) => chosen.every(({ id }) => id !== port.tensor));
  return [
    ...chosen.map(({ id, name }) => ({ id, name, port: portOf(id), isChosen: true })),
    ...added.map((port) => ({ id: port.tensor, name: port.name, port, isChosen: false })),
  ];
}

function useDimming({ display }: Session, subgraph: number, part?: Part): void {
  useEffect(() => {
    if (!part) return;
    display.undimmed.value = {
      subgraph,
      node: new Set(part.kept_operators),
      tensor: new Set(part.kept_tensors),
    };
    return () => {
      display.undimmed.value = null;
    };
  }, [display, subgraph, part]);
}
