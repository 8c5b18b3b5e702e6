import { useRef } from 'preact/hooks';
import type { Side } from '../../canvas/selection';
import type { Difference } from '../../lib';
import { NodeView } from '../../ui/details/NodeView';
import { type Links, Section } from '../../ui/details/parts';
import { TensorView } from '../../ui/details/TensorView';
import { IconButton } from '../../ui/Icon';
import { ToggleGroup } from '../../ui/ToggleGroup';
import { Slot } from '../registry';
import { type Comparison, INDEX } from './comparison';
import { changeText, Sign } from './DifferenceList';
import { FilesDetails } from './layers/FilesDrawer';

const SIDES: readonly Side[] = ['before', 'after'];

/** Shows what differs about the selection, and then its full details in one of the two models. */
export function ComparedDetails({ comparison, onClose }: { comparison: Comparison; onClose: () => void }) {
  const selection = comparison.selection.value;
  const details = comparison.details.value;
  const difference = comparison.described.value;
  const item = selection && comparison.itemAt(selection);
  const sides = SIDES.filter((side) => selection && comparison.itemAt({ ...selection, side }));
  const body = useRef<HTMLDivElement>(null);

  // The link that was followed goes away, and would take the keyboard's focus with it.
  const reveal: Links['reveal'] = (subgraph, kind, id) => {
    body.current?.focus();
    if (item) comparison.reveal({ side: item.side, subgraph, kind, id });
  };
  const select: Links['select'] = (kind, id) => reveal(item?.subgraph ?? 0, kind, id);
  const links: Links = {
    reveal,
    select,
    // A comparison has no steps, so the details never show these two links.
    step: () => {},
    original: () => {},
    enter: (callee) => comparison.showSubgraph(item?.side ?? 'after', callee),
  };

  const extras = {
    top: <FilesDetails comparison={comparison} />,
    bottom: details && <Slot name="detailsBottom" props={{ details }} />,
  };

  return (
    <aside class="details" aria-label="Details">
      <div class="toolbar">
        <span class="heading">{details?.kind === 'node' ? 'Operator' : (details?.kind ?? 'Details')}</span>
        <span class="spacer" />
        <IconButton icon="close" label="Close details" shortcut="Esc" onClick={onClose} />
      </div>
      <div ref={body} class="details-body diff-details" tabIndex={-1}>
        {difference && <WhatDiffers difference={difference} comparison={comparison} />}
        {!difference && details?.kind === 'node' && <p class="muted">The same in both models.</p>}
        {!difference && !details && (
          <p class="muted">Choose a difference, or select something in either pane.</p>
        )}
        {selection && sides.length > 1 && (
          <div class="diff-sides">
            <ToggleGroup
              label="Model"
              options={sides.map((side) => ({ value: side, label: labelOf(comparison, side) }))}
              value={selection.side}
              onChange={(side) => comparison.select({ ...selection, side })}
            />
          </div>
        )}
        {details?.kind === 'node' && <NodeView node={details} links={links} extras={extras} />}
        {details?.kind === 'tensor' && <TensorView tensor={details} links={links} extras={extras} />}
      </div>
    </aside>
  );
}

function labelOf({ files }: Comparison, side: Side): string {
  return files[0].name === files[1].name ? ['Left', 'Right'][INDEX[side]] : files[INDEX[side]].name;
}

function WhatDiffers({ difference, comparison }: { difference: Difference; comparison: Comparison }) {
  const { status, changes } = difference;
  return (
    <Section title="What differs">
      {status !== 'changed' && (
        <p>
          <Sign status={status} /> Only in {comparison.files[status === 'removed' ? 0 : 1].name}
        </p>
      )}
      {changes.length > 0 && (
        <dl class="rows">
          {changes.map((change) => (
            <div key={change.of}>
              <dt class="muted">{change.of}</dt>
              <dd>{changeText(change)}</dd>
            </div>
          ))}
        </dl>
      )}
    </Section>
  );
}
