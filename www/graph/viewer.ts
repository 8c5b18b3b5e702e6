import type { Finding, Scene } from '../wasm/fuselens';
import { Camera } from './camera';
import { type Flags, flagNodes } from './flags';
import { frame, frameWhole } from './framing';
import { listenForGestures } from './gestures';
import { hitTest } from './hit';
import { type Marks, toMarks } from './paint/brush';
import { Lettering } from './paint/lettering';
import { paintPane } from './paint/pane';
import { type Parts, Picture } from './picture';
import { type Focus, isSameTarget, type Selection, type Target } from './selection';
import { readTheme, type Theme } from './theme';

const EDGE_REACH = 6;

interface Clicks {
  onSelect?(selection: Selection | null): void;
  onEnter?(callee: number, node: number): void;
}

/** Keeps a canvas showing a scene, through gestures, resizes and changes of theme. */
export class Viewer {
  readonly #camera = new Camera();
  readonly #context: CanvasRenderingContext2D;
  readonly #lettering: Lettering;
  readonly #listeners = new AbortController();
  readonly #resizes = new ResizeObserver(() => this.paint());
  #picture: Picture;
  #theme: Theme;
  #selected: Marks;
  #hovered: Marks;
  #obstacle: Parts;
  #hover: Target | null = null;
  #flagged: { picture: Picture; problems: readonly Finding[]; flags: Flags } | null = null;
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
    this.#lettering = new Lettering(context);
    this.#picture = new Picture(scene);
    this.#theme = readTheme(canvas);
    this.#selected = this.#hovered = this.#marks(null);
    this.#obstacle = this.#picture.obstacleOf(null);
    this.#resizes.observe(canvas);

    const { signal } = this.#listeners;
    const onScheme = (): void => {
      this.#theme = readTheme(canvas);
      this.#schedule();
    };
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', onScheme, { signal });
    this.#watchResolution(signal);
    const pan = (dx: number, dy: number): void => {
      this.#camera.panBy(dx, dy);
      this.#setHover(null);
      this.#schedule();
    };
    listenForGestures(
      canvas,
      {
        pan,
        zoom: (factor, about) => this.zoomBy(factor, about),
        hover: (point) => this.#setHover(point && this.#pick(point)),
        click: (point) => this.#click(this.#pick(point), clicks()),
      },
      signal,
    );
  }

  /** Takes effect at the next `paint`. */
  show(scene: Scene, selection: Selection | null, focus: Focus | null): void {
    if (scene !== this.#picture.scene) {
      this.#picture = new Picture(scene);
      this.#setHover(null);
    }
    this.#selected = this.#marks(selection);
    this.#obstacle = this.#picture.obstacleOf(selection);
    this.#pendingFocus = focus ?? this.#pendingFocus;
  }

  /** Takes effect at the next `paint`. */
  flag(problems: readonly Finding[]): void {
    const picture = this.#picture;
    if (this.#flagged?.picture === picture && this.#flagged.problems === problems) return;
    this.#flagged = { picture, problems, flags: flagNodes(picture, problems) };
  }

  zoomBy(factor: number, about?: [number, number]): void {
    if (about) this.#camera.zoomBy(factor, about[0] % this.#camera.pane.width, about[1]);
    else this.#camera.zoomBy(factor);
    this.#schedule();
  }

  fit(): void {
    frameWhole(this.#camera, this.#picture);
    this.#schedule();
  }

  paint(): void {
    cancelAnimationFrame(this.#pendingFrame);
    this.#pendingFrame = 0;
    const [camera, context, picture] = [this.#camera, this.#context, this.#picture];
    const { clientWidth, clientHeight } = this.canvas;
    if (clientWidth === 0 || clientHeight === 0) return;
    camera.resize({ width: clientWidth / picture.sides.length, height: clientHeight }, picture.scene);
    if (this.#pendingFocus) frame(camera, picture, this.#pendingFocus);
    this.#pendingFocus = null;

    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height)
      Object.assign(this.canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, clientWidth + 1, clientHeight + 1);
    const { zoom, zoomX, pane } = camera;
    const brush = {
      context,
      lettering: this.#lettering,
      theme: this.#theme,
      picture,
      view: camera.viewOnPixels(devicePixelRatio),
      zoom,
      zoomX,
      selected: this.#selected,
      hovered: this.#hovered,
      obstacle: this.#obstacle,
      flags: this.#flagged?.flags ?? new Map(),
    };
    for (const [index, side] of picture.sides.entries()) {
      paintPane({ ...brush, side }, Math.round(index * pane.width), pane.width, pane.height);
    }
  }

  dispose(): void {
    cancelAnimationFrame(this.#pendingFrame);
    this.#listeners.abort();
    this.#resizes.disconnect();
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
    if (target?.kind === 'call')
      clicks.onEnter?.(rowCallees[target.id], nodeIds[this.#picture.nodeOfRow(target.id)]);
    else clicks.onSelect?.(target);
  }

  #marks(selection: Target | null): Marks {
    return toMarks(this.#picture.partsOf(selection));
  }

  #pick([x, y]: [number, number]): Target | null {
    const { pane, zoomX } = this.#camera;
    const side = this.#picture.sides[Math.floor(x / pane.width)];
    const [sceneX, sceneY] = this.#camera.toScene(x % pane.width, y);
    return side ? hitTest(this.#picture, side, sceneX, sceneY, EDGE_REACH / zoomX) : null;
  }

  #setHover(hover: Target | null): void {
    if (isSameTarget(hover, this.#hover)) return;
    this.#hover = hover;
    this.#hovered = this.#marks(hover);
    this.canvas.classList.toggle('is-pointing', hover !== null);
    this.#schedule();
  }
}
