import { useMemo } from 'preact/hooks';
import type { RenderedView, Viewer } from '../viewer';
import { describeNode } from './describe';
import { bandAround } from './neighbours';
import type { Walker, WalkPosition } from './walker';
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
  const position = walker.position.value;
  const rendered = position && viewer.rendered.value;
  const isWalking = position && rendered?.picture === position.picture;
  const speech = useMemo(() => isWalking && speechFor(position, rendered, titles), [position, isWalking]);
  return (
    <>
      {isWalking && <Ring position={position} rendered={rendered} />}
      <p class="walk-hints" aria-hidden="true">
        {isWalking ? (
          <Hints position={position} />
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

function placeAmong({ choices, node, way }: WalkPosition): string | false {
  return (
    choices.length > 1 && `${way ? ROLES[way] : 'Node'} ${choices.indexOf(node) + 1} of ${choices.length}`
  );
}

function speechFor(position: WalkPosition, rendered: RenderedView, titles: readonly string[]): string {
  if (position.refusal) return `${position.refusal}.`;
  const where = [placeAmong(position), titles[position.picture.sides.indexOf(position.side)]].filter(Boolean);
  return [describeNode(rendered, position.node, position.side), ...where.map((part) => `${part}.`)].join(' ');
}

function Ring({
  position: { picture, node, side },
  rendered: { view, pane, zoom, zoomX },
}: {
  position: WalkPosition;
  rendered: RenderedView;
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

function Hints({ position }: { position: WalkPosition }) {
  const { picture, node, refusal } = position;
  const hints = [
    ['← →', placeAmong(position)],
    ['Enter', picture.nodeLook(node).kind === 'group' ? 'Open' : 'Details'],
    ['Backspace', bandAround(position) !== undefined && 'Close group'],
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
