import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Scene, SceneMode } from '../lib';
import { IconButton } from '../ui/Icon';
import { handleKey, PAGE_KEYS, useKeys } from '../ui/keys';
import { breadcrumbRoom } from './bands';
import type { Bounds } from './bounds';
import { ChangeTour } from './ChangeTour';
import type { Flagged } from './flags';
import { ZOOM_STEP } from './gestures';
import { Minimap } from './Minimap';
import { graphOnScreen } from './onScreen';
import type { Undimmed } from './paint/dimming';
import type { Focus, Selection } from './selection';
import { TraceMarkers } from './TraceMarkers';
import type { Tint } from './tint';
import { Viewer } from './viewer';
import { VIEW_KEYS, viewKeys } from './viewKeys';
import { WalkGuide } from './walk/WalkGuide';
import { WALK_KEYS, Walker } from './walk/walker';
import './graph.css';

export interface GraphViewProps {
  scene: Scene;
  /** The camera keeps its place from one scene to the next only within a subgraph, since ids are per subgraph. */
  subgraph?: number;
  /** Replaces the usual titles of the panes. */
  titles?: readonly string[];
  hasMinimap?: boolean;
  selection: Selection | null;
  problems?: readonly Flagged[];
  /** If given, every other node is dimmed. */
  undimmed?: Undimmed;
  tint?: Tint | null;
  onSelect?(selection: Selection | null): void;
  /** Called when the arrow keys move the selection. */
  onWalk?(selection: Selection | null): void;
  /** Called on a click on a node's row that names a subgraph. */
  onEnter?(callee: number, node: number): void;
  /** Called on a click on a closed group or on an open group's title. `isOpen` is the state asked for. */
  onFold?(group: number, isOpen: boolean): void;
  /** Where the camera goes when this or the scene changes. A new object moves it again. */
  focus: Focus;
  /** Called once for each scene. */
  onPainted?(): void;
}

const TITLES: Record<SceneMode, string[]> = {
  single: [],
  step: ['Before', 'After'],
  inference: ['Stored', 'Inferred'],
};

const NO_PROBLEMS: readonly Flagged[] = [];

export function GraphView(props: GraphViewProps) {
  const {
    scene,
    subgraph = 0,
    selection,
    focus,
    problems = NO_PROBLEMS,
    titles = TITLES[scene.mode],
  } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [viewer, setViewer] = useState<Viewer | null>(null);
  const latest = useRef(props);
  const shown = useRef<Pick<GraphViewProps, 'scene' | 'focus'> | null>(null);
  latest.current = props;
  const walker = useMemo(() => viewer && new Walker(viewer, () => latest.current), [viewer]);
  useKeys(PAGE_KEYS, props.hasMinimap ? { focusGraph: () => canvas.current?.focus() } : {});

  useLayoutEffect(() => {
    if (!canvas.current) return;
    const current = viewer ?? new Viewer(canvas.current, scene, () => latest.current);
    setViewer(current);
    const isNewScene = shown.current?.scene !== scene;
    current.show(scene, subgraph, selection, isNewScene || shown.current?.focus !== focus ? focus : null);
    current.flag(problems);
    current.dimAllBut(props.undimmed);
    current.colour(props.tint ?? null);
    current.paint();
    shown.current = { scene, focus };
    const rendered = current.rendered.peek();
    if (rendered) walker?.onPicture(rendered.picture);
    if (isNewScene) latest.current.onPainted?.();
  }, [scene, selection, focus, problems, props.undimmed, props.tint]);
  useLayoutEffect(() => () => viewer?.dispose(), [viewer]);
  useLayoutEffect(() => {
    if (!viewer || !props.hasMinimap) return;
    graphOnScreen.value = { viewer, titles: [...titles] };
    return () => {
      if (graphOnScreen.peek()?.viewer === viewer) graphOnScreen.value = null;
    };
  }, [viewer, JSON.stringify(titles)]);

  const endWalk = (): void => walker?.end();
  const onKeyDown = (event: KeyboardEvent): void => {
    if (walker) handleKey(event, WALK_KEYS, walker.keys);
    if (viewer) handleKey(event, VIEW_KEYS, viewKeys(viewer, endWalk));
  };
  // The clicked marker disappears, so the canvas takes over the keyboard's focus.
  const visit = (place: Bounds): void => {
    canvas.current?.focus();
    viewer?.visit(place);
  };

  return (
    <div class="graph">
      {titles.length > 0 && (
        <div class="graph-titles">
          {titles.map((title, pane) => (
            <h2 key={pane}>
              <bdi>{title}</bdi>
            </h2>
          ))}
        </div>
      )}
      <div
        key="panes"
        class={`graph-panes graph-${scene.mode}`}
        style={{ '--breadcrumb': `${breadcrumbRoom(scene)}px` }}
      >
        {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: only this role gets the arrow keys past a screen reader */}
        <canvas
          ref={canvas}
          role="application"
          tabIndex={0}
          aria-label="The graph. Up and down walk along its edges, and a question mark lists the keys."
          onKeyDown={onKeyDown}
          onPointerDown={endWalk}
          onBlur={endWalk}
        />
        {scene.nodeIds.length === 0 && <p class="graph-empty">This subgraph is empty.</p>}
        {viewer && <TraceMarkers viewer={viewer} onVisit={visit} />}
        {viewer && focus === 'change' && <ChangeTour viewer={viewer} />}
        {viewer && walker && <WalkGuide viewer={viewer} walker={walker} titles={titles} />}
        {viewer && props.hasMinimap && <Minimap viewer={viewer} />}
      </div>
      <div class="graph-zoom">
        <IconButton label="Zoom in" icon="plus" onClick={() => viewer?.zoomBy(ZOOM_STEP)} />
        <IconButton label="Zoom out" icon="minus" onClick={() => viewer?.zoomBy(1 / ZOOM_STEP)} />
        <IconButton label="Zoom to fit" icon="fit" onClick={() => viewer?.fit()} />
      </div>
    </div>
  );
}
