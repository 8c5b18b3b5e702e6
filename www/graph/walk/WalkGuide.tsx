import { useMemo } from 'preact/hooks';
import type { Sight, Viewer } from '../viewer';
import { describeNode } from './describe';
import { bandAround } from './links';
import type { Stand, Walker } from './walker';
import './walk.css';

const ROLES = { producers: 'Producer', readers: 'Reader' };

/** Shows where a walk stands and which keys it offers there, and says the same to a screen reader. */
export function WalkGuide({
  viewer,
  walker,
  titles,
}: {
  viewer: Viewer;
  walker: Walker;
  titles: readonly string[];
}) {
  const stand = walker.stand.value;
  const sight = stand && viewer.sight.value;
  const isWalking = stand && sight?.picture === stand.picture;
  const speech = useMemo(() => isWalking && speechFor(stand, sight, titles), [stand, isWalking]);
  return (
    <>
      {isWalking && <Ring stand={stand} sight={sight} />}
      <p class="walk-hints" aria-hidden="true">
        {isWalking ? (
          <Hints stand={stand} />
        ) : (
          <span class="walk-invitation">
            <kbd>↑</kbd> <kbd>↓</kbd> walk along edges
          </span>
        )}
      </p>
      <p class="unseen" aria-live="polite" aria-atomic="true" data-testid="walk">
        {speech}
      </p>
    </>
  );
}

function placeAmong({ choices, node, way }: Stand): string | false {
  return (
    choices.length > 1 && `${way ? ROLES[way] : 'Node'} ${choices.indexOf(node) + 1} of ${choices.length}`
  );
}

function speechFor(stand: Stand, sight: Sight, titles: readonly string[]): string {
  if (stand.refusal) return `${stand.refusal}.`;
  const where = [placeAmong(stand), titles[stand.picture.sides.indexOf(stand.side)]].filter(Boolean);
  return [describeNode(sight, stand.node, stand.side), ...where.map((part) => `${part}.`)].join(' ');
}

function Ring({
  stand: { picture, node, side },
  sight: { view, pane, zoom, zoomX },
}: {
  stand: Stand;
  sight: Sight;
}) {
  const { left, top, right, bottom } = picture.nodes.bounds(node);
  const style = {
    translate: `${(left - view.left) * zoomX}px ${(top - view.top) * zoom}px`,
    width: `${(right - left) * zoomX}px`,
    height: `${(bottom - top) * zoom}px`,
  };
  return (
    <div
      class="walk-pane"
      style={{ left: `${picture.sides.indexOf(side) * pane.width}px`, width: `${pane.width}px` }}
    >
      <div class="walk-ring" style={style} />
    </div>
  );
}

function Hints({ stand }: { stand: Stand }) {
  const { picture, node, refusal } = stand;
  const hints = [
    ['← →', placeAmong(stand)],
    ['Enter', picture.nodeLook(node).kind === 'group' ? 'Open' : 'Details'],
    ['Backspace', bandAround(stand) !== undefined && 'Close group'],
    ['X', picture.sides.length > 1 && 'Other pane'],
  ] as const;
  return (
    <>
      {refusal ? (
        <strong>{refusal}</strong>
      ) : (
        hints.map(
          ([key, does]) =>
            does && (
              <span key={key}>
                <kbd>{key}</kbd> {does}
              </span>
            ),
        )
      )}
      <span>
        <kbd>Esc</kbd> End the walk
      </span>
    </>
  );
}
