import { signal } from '@preact/signals';
import type { Scene } from '../lib';
import { type BandTitle, BREADCRUMB_HEIGHT, bandsInView, titlesOf } from './bands';
import { type Bounds, gapTo } from './bounds';
import type { Size } from './camera';
import { CameraController } from './cameraController';
import { centreChange, readableParts } from './change';
import { type Flagged, type Flags, flagNodes } from './flags';
import { framePlace, frameWhole, keepPlaceInView } from './framing';
import { listenForGestures } from './gestures';
import { hitTest } from './hit';
import { avoidEmptySpace } from './margins';
import { type Undimmed, type UndimmedCards, withGroups } from './paint/dimming';
import { type Marks, toMarks } from './paint/painter';
import { paintPane } from './paint/pane';
import { TextWriter } from './paint/textWriter';
import { type Parts, Picture } from './picture';
import { type Focus, isSameTarget, isSelection, type Selection, type Side, type Target } from './selection';
import { readTheme, type Theme } from './theme';
import { findMarked, type MarkedNodes, type Tint } from './tint';
import { NO_TRACE, type Trace, traceOf } from './trace';

/** How far, on screen, a click or a tap may miss. */
const REACH = { pointer: 6, finger: 22 };
const NO_FLAGS: Flags = new Map();

interface Clicks {
  onSelect?(selection: Selection | null): void;
  onEnter?(callee: number, node: number): void;
  onFold?(group: number, isOpen: boolean): void;
}

/** What was last painted, for the elements that lie over the canvas. */
export interface RenderedView {
  picture: Picture;
  theme: Theme;
  pane: Size;
  view: Bounds;
  zoom: number;
  zoomX: number;
  flags: Flags;
  tint: Tint | null;
  marked: MarkedNodes;
  selected: Marks;
  traces: Record<Side, Trace>;
  /** The pane that the selection was made in. */
  tracedSide: Side;
}

/** Keeps a canvas showing a scene, through gestures, resizes and changes of theme. */
export class Viewer {
  readonly rendered = signal<RenderedView | null>(null);
  readonly #controller = new CameraController();
  readonly #camera = this.#controller.camera;
  readonly #context: CanvasRenderingContext2D;
  readonly #textWriter: TextWriter;
  readonly #listeners = new AbortController();
  readonly #resizes = new ResizeObserver(() => this.paint());
  #picture: Picture;
  #subgraph = 0;
  #theme: Theme;
  #traces = { before: NO_TRACE, after: NO_TRACE };
  #tracedSide: Side = 'after';
  #selection: Selection | null = null;
  #selected: Marks;
  #hovered: Marks;
  #blocker: Parts;
  #undimmed: UndimmedCards | undefined;
  #titles: Record<Side, BandTitle[]> = { before: [], after: [] };
  #hover: Target | null = null;
  #flagged: { picture: Picture; problems: readonly Flagged[]; flags: Flags } | null = null;
  #tinted: Pick<RenderedView, 'picture' | 'tint' | 'marked'>;
  #pendingFocus: Focus | null = null;
  #pendingFrame = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    scene: Scene,
    clicks: () => Clicks,
  ) {
    const context = canvas.getContext('2d');
    if (!context) throw new Error('This browser cannot draw on a canvas.');
    this.#context = context;
    this.#textWriter = new TextWriter(context);
    this.#picture = new Picture(scene);
    this.#theme = readTheme(canvas);
    this.#selected = this.#hovered = this.#marks(null);
    this.#blocker = this.#picture.blockerOf(null);
    this.#tinted = { picture: this.#picture, tint: null, marked: findMarked(this.#picture, null) };
    this.#resizes.observe(canvas);

    const { signal } = this.#listeners;
    const onScheme = (): void => {
      this.#theme = readTheme(canvas);
      this.#schedule();
    };
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', onScheme, { signal });
    this.#watchResolution(signal);
    listenForGestures(
      canvas,
      {
        pan: (dx, dy) => this.panBy(dx, dy),
        zoom: (factor, about) => this.zoomBy(factor, about),
        hover: (point) => this.#setHover(point && this.#pick(point, REACH.pointer)),
        click: (point, isFinger) =>
          this.#click(this.#pick(point, isFinger ? REACH.finger : REACH.pointer), clicks()),
      },
      signal,
    );
  }

  /** Sets the scene and the selection for the next `paint`. */
  show(scene: Scene, subgraph: number, selection: Selection | null, focus: Focus | null): void {
    if (scene !== this.#picture.scene) {
      this.#picture = new Picture(scene);
      this.#setHover(null);
    }
    this.#subgraph = subgraph;
    this.#selection = selection;
    this.#selected = this.#marks(selection);
    this.#traces = { before: NO_TRACE, after: NO_TRACE };
    for (const side of this.#picture.sides) this.#traces[side] = traceOf(this.#picture, selection, side);
    this.#tracedSide = selection && scene.mode !== 'single' ? selection.side : 'after';
    this.#blocker = this.#picture.blockerOf(selection);
    this.#pendingFocus = focus ?? this.#pendingFocus;
  }

  /** Sets the problems whose nodes the next `paint` flags. */
  flag(problems: readonly Flagged[]): void {
    const picture = this.#picture;
    if (this.#flagged?.picture === picture && this.#flagged.problems === problems) return;
    this.#flagged = { picture, problems, flags: flagNodes(picture, problems) };
  }

  /** Sets what colours the cards at the next `paint`. */
  colour(tint: Tint | null): void {
    const picture = this.#picture;
    if (this.#tinted.picture === picture && this.#tinted.tint === tint) return;
    this.#tinted = { picture, tint, marked: findMarked(picture, tint) };
  }

  /** Makes the next `paint` dim every node but these. */
  dimAllBut(kept?: Undimmed): void {
    this.#undimmed = kept && withGroups(this.#picture, kept);
  }

  panBy(dx: number, dy: number): void {
    this.#moveByUser(() => this.#camera.panBy(dx, dy));
    this.#setHover(null);
  }

  zoomBy(factor: number, about?: [number, number]): void {
    this.#moveByUser(() =>
      this.#camera.zoomBy(factor, about && about[0] % this.#camera.pane.width, about?.[1]),
    );
  }

  fit(): void {
    this.#moveByUser(() => frameWhole(this.#camera, this.#picture));
  }

  /** Puts a point of the scene in the middle, as far as the graph then fills the view. */
  lookAt(x: number, y: number): void {
    this.#moveByUser(() => avoidEmptySpace(Object.assign(this.#camera, { x, y }), this.#picture));
  }

  visit(place: Bounds): void {
    this.#moveByUser(() => this.#controller.animate(() => framePlace(this.#camera, place)));
  }

  partsOfChange(): Bounds[] {
    return readableParts(this.#camera, this.#picture);
  }

  /** Brings one of `partsOfChange` to the middle, at a zoom where it can be read. */
  readPart(part: Bounds): void {
    this.#camera.chosenZoom = Math.max(this.#camera.chosenZoom, 1);
    this.#moveByUser(() => this.#controller.animate(() => centreChange(this.#camera, this.#picture, part)));
  }

  /**
   * Keeps a place and its surroundings in view. A move during an animation is a jump, or a held key would
   * outrun it.
   */
  follow(place: Bounds): void {
    const move = (): void => keepPlaceInView(this.#camera, this.#picture, place);
    this.#moveByUser(this.#controller.isAnimating ? move : () => this.#controller.animate(move));
  }

  paint(): void {
    cancelAnimationFrame(this.#pendingFrame);
    this.#pendingFrame = 0;
    const [camera, context, picture] = [this.#camera, this.#context, this.#picture];
    const { clientWidth, clientHeight } = this.canvas;
    if (clientWidth === 0 || clientHeight === 0) return;
    const pane = { width: clientWidth / picture.sides.length, height: clientHeight };
    const { top } = this.canvas.getBoundingClientRect();
    this.#controller.prepare(picture, this.#subgraph, this.#pendingFocus, pane, top, this.#selection);
    if (this.#controller.isAnimating) this.#schedule();
    this.#pendingFocus = null;

    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height)
      Object.assign(this.canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, clientWidth + 1, clientHeight + 1);
    const { zoom, zoomX } = camera;
    const scope = {
      picture,
      theme: this.#theme,
      pane,
      view: camera.viewOnPixels(devicePixelRatio),
      zoom,
      zoomX,
    };
    const rendered: RenderedView = {
      ...this.#tinted,
      ...scope,
      flags: this.#flagged?.flags ?? NO_FLAGS,
      selected: this.#selected,
      traces: this.#traces,
      tracedSide: this.#tracedSide,
    };
    const painter = {
      ...rendered,
      context,
      textWriter: this.#textWriter,
      hover: this.#hover,
      hovered: this.#hovered,
      blocker: this.#blocker,
      undimmed: this.#undimmed,
    };
    for (const [index, side] of picture.sides.entries()) {
      const traced = new Set([...this.#traces[side].producers, ...this.#traces[side].readers]);
      const bands = bandsInView({ ...scope, side });
      this.#textWriter.forgetFont();
      this.#titles[side] = titlesOf(bands, { ...scope, side }, this.#textWriter);
      paintPane({ ...painter, side, traced }, Math.round(index * pane.width), bands, this.#titles[side]);
    }
    this.rendered.value = rendered;
  }

  dispose(): void {
    this.#controller.leave();
    cancelAnimationFrame(this.#pendingFrame);
    this.#listeners.abort();
    this.#resizes.disconnect();
  }

  /** Applies a move that the user made, which ends any animation. */
  #moveByUser(move: () => void): void {
    this.#controller.release();
    move();
    this.#schedule();
  }

  #schedule(): void {
    this.#pendingFrame ||= requestAnimationFrame(() => this.paint());
  }

  /** A move to another screen changes the pixel ratio and not the size. */
  #watchResolution(signal: AbortSignal): void {
    const onChange = (): void => {
      this.#schedule();
      this.#watchResolution(signal);
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', onChange, {
      signal,
      once: true,
    });
  }

  #click(target: Target | null, clicks: Clicks): void {
    const { rowCallees, nodeIds } = this.#picture.scene;
    if (!target || isSelection(target)) clicks.onSelect?.(target);
    else if (target.kind !== 'call') clicks.onFold?.(target.id, target.kind === 'group');
    else clicks.onEnter?.(rowCallees[target.id], nodeIds[this.#picture.nodeOfRow(target.id)]);
  }

  #marks(selection: Target | null): Marks {
    return toMarks(this.#picture.partsOf(selection));
  }

  #pick([x, y]: [number, number], reach: number): Target | null {
    const { pane, zoomX } = this.#camera;
    const side = this.#picture.sides[Math.floor(x / pane.width)];
    const [sceneX, sceneY] = this.#camera.toScene(x % pane.width, y);
    if (!side) return null;
    const title = this.#titles[side].find(({ box }) => gapTo(box, x % pane.width, y) <= reach / 2);
    if (title) return { kind: title.isOpen ? 'band' : 'group', id: title.id, side };
    if (y < BREADCRUMB_HEIGHT && this.#titles[side].some(({ isStuck }) => isStuck)) return null;
    return hitTest(this.#picture, side, sceneX, sceneY, reach / zoomX);
  }

  #setHover(hover: Target | null): void {
    if (isSameTarget(hover, this.#hover)) return;
    this.#hover = hover;
    this.#hovered = this.#marks(hover);
    this.canvas.classList.toggle('is-pointing', hover !== null);
    this.#schedule();
  }
}
