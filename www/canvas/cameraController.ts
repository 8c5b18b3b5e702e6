import type { Scene } from '../lib';
import { type Anchor, findAnchor, groupAnchor, groupHead, moveWith } from './anchoring';
import { around, type Bounds, enclose, middleOf, overlaps } from './bounds';
import { Camera, type Pose, type Size } from './camera';
import { changed, frame, isOnStep, keepInView, selected, withSurroundings } from './framing';
import type { Picture } from './picture';
import type { Focus, Selection } from './selection';

const ANIMATION_MS = 240;
/** A move of more pane lengths than this is a jump, since its animation would only be a blur. */
const LONGEST_ANIMATED_MOVE = 1.5;
const NO_TRANSITION: Transition = { anchor: null, places: [] };

/** The camera's last pose in each scene, so that a graph returns as it was left, such as after a comparison. */
const lastPoses = new WeakMap<Scene, Pose>();

/** Moves the camera for the user: from one scene to the next, and to whatever has the focus. */
export class CameraController {
  readonly camera = new Camera();
  #shown: { picture: Picture; subgraph: number; top: number } | null = null;
  /** Whether the view is still where a step put it. */
  #isOnStep = false;
  #animation: { from: Pose; to: Pose; start: number } | null = null;

  /** Readies the camera for a frame of `picture`, in a pane whose top is at `top` in the window. */
  prepare(
    picture: Picture,
    subgraph: number,
    focus: Focus | null,
    pane: Size,
    top: number,
    selection: Selection | null,
  ): void {
    const { camera } = this;
    const old = this.#shown;
    this.#shown = { picture, subgraph, top };
    if (focus) {
      this.stop();
      this.#isOnStep = isOnStep(picture, focus);
    }
    // The panes' titles come and go above the canvas, and the graph must not move with them.
    const shiftY = old ? top + pane.height / 2 - (old.top + camera.pane.height / 2) : 0;
    const isNextScene = old && old.picture !== picture && old.subgraph === subgraph;
    const { anchor, places } =
      isNextScene && focus ? transition(camera, old.picture, picture, focus) : NO_TRANSITION;

    const isResized = pane.width !== camera.pane.width || pane.height !== camera.pane.height;
    const parts = isResized && old?.picture === picture && selection ? selected(picture, selection) : [];
    const shown = parts.find((place) => overlaps(camera.view, place));

    const savedPose = !old && lastPoses.get(picture.scene);

    if (anchor) moveWith(camera, anchor);
    camera.resize(pane, picture.scene);
    camera.y += shiftY / camera.zoom;
    if (anchor && this.#isOnStep) this.animate(() => frame(camera, picture, 'change'));
    else if (anchor) this.animate(() => keepInView(camera, picture, places));
    else if (savedPose) Object.assign(camera, savedPose);
    else if (focus) frame(camera, picture, focus);
    else if (isResized && this.#isOnStep && !shown) this.#reframe(picture);
    else this.#advance();
    // A panel that opens must not hide what it describes.
    if (shown && !focus) camera.reveal(withSurroundings(camera, shown));
  }

  leave(): void {
    if (this.#shown) lastPoses.set(this.#shown.picture.scene, this.camera.pose);
  }

  get isAnimating(): boolean {
    return this.#animation !== null;
  }

  /** Runs `move`, and animates the camera to where that put it if the distance is short. */
  animate(move: () => void): void {
    const { camera } = this;
    const from = camera.pose;
    move();
    const to = camera.pose;
    const panes =
      Math.hypot((to.x - from.x) / camera.pane.width, (to.y - from.y) / camera.pane.height) * to.zoom;
    const isStill = panes === 0 && from.zoom === to.zoom;
    this.stop();
    if (isStill || panes > LONGEST_ANIMATED_MOVE || matchMedia('(prefers-reduced-motion: reduce)').matches)
      return;
    this.#animation = { from, to, start: performance.now() };
    Object.assign(camera, from);
  }

  stop(): void {
    this.#animation = null;
  }

  /** Ends any animation and stops following the step's change, since the user has taken over the camera. */
  release(): void {
    this.stop();
    this.#isOnStep = false;
  }

  #reframe(picture: Picture): void {
    this.stop();
    frame(this.camera, picture, 'change');
  }

  #advance(): void {
    if (!this.#animation) return;
    const { from, to, start } = this.#animation;
    const remaining = Math.max(1 - (performance.now() - start) / ANIMATION_MS, 0) ** 3;
    for (const key of ['x', 'y', 'zoom'] as const)
      this.camera[key] = to[key] + (from[key] - to[key]) * remaining;
    if (remaining === 0) this.stop();
  }
}

/** What holds still from one scene to the next, and what must then be in view. */
interface Transition {
  anchor: Anchor | null;
  places: Bounds[];
}

function transition(camera: Camera, old: Picture, next: Picture, focus: Focus): Transition {
  if (focus === 'change' || focus === 'start') {
    const places = changed(next, focus);
    const change = places.length > 0 ? places.reduce(enclose) : undefined;
    // With no node in common, the change takes the middle, and the zoom is still kept.
    const middle = change && { from: around(camera.x, camera.y, 0), to: around(...middleOf(change), 0) };
    return { anchor: findAnchor(camera, old, next, change) ?? middle ?? null, places };
  }
  if (focus === 'whole' || focus.kind !== 'group') return NO_TRANSITION;
  const head = groupHead(next, focus.id);
  // Only the group's top must be in view, so that a group near the bottom of the pane still opens in place.
  const places = head ? [{ ...head, bottom: head.top + 1 }] : [];
  return { anchor: groupAnchor(camera, old, next, focus.id), places };
}
