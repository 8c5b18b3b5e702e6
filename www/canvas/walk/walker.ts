import { signal } from '@preact/signals';
import type { Handlers, KeySection } from '../../ui/keys';
import { groupHead } from '../anchoring';
import { type Bounds, contains, middleOf } from '../bounds';
import { isInPane, type Picture, subjectKind } from '../picture';
import type { Selection, Side } from '../selection';
import type { RenderedView, Viewer } from '../viewer';
import { bandAround, fromTheLeft, nearestTo, neighboursOf, rowOf, type Way } from './neighbours';

export const WALK_KEYS = {
  title: 'Walking the graph',
  note: 'When the graph has the focus, ↑ or ↓ begins a walk.',
  rows: [
    { does: 'To a producer or a reader', keys: { toProducer: 'ArrowUp', toReader: 'ArrowDown' } },
    { does: 'To another of them', keys: { toLeft: 'ArrowLeft', toRight: 'ArrowRight' } },
    { does: 'Open a group, or the details', keys: { enter: 'Enter' } },
    { does: 'Close the group around you', keys: { closeGroup: 'Backspace' } },
    { does: 'Cross to the other pane', keys: { otherPane: 'X' } },
    { does: 'End the walk', keys: { endWalk: 'Escape' } },
  ],
} as const satisfies KeySection;

/** The main path is drawn straight, so a node in line is preferred to a nearer one at the side. */
const STRAIGHTNESS = 20;

export interface WalkHandlers {
  /** Called with the node that the walk has reached, or with null at a closed group, which cannot be selected. */
  onWalk?(selection: Selection | null): void;
  onSelect?(selection: Selection | null): void;
  onFold?(group: number, isOpen: boolean): void;
}

/** The node that a walk is on. Nodes are given by their index in the picture. */
export interface WalkPosition {
  picture: Picture;
  side: Side;
  node: number;
  /** The nodes that the left and right keys choose among, from the left. */
  choices: number[];
  /** The direction in which the walk came here. If there is none, the choices are the nodes at the same height. */
  way?: Way;
  from?: number;
  /** Why the last key did nothing. */
  refusal?: string;
}

/** Walks along the edges of a graph by keyboard. */
export class Walker {
  readonly position = signal<WalkPosition | null>(null);
  /** The group whose opening or closing the next scene will show. */
  #folded: number | null = null;

  constructor(
    private readonly viewer: Viewer,
    private readonly owner: () => WalkHandlers,
  ) {}

  /** The key handlers. Until a walk begins, left, right and Esc are left to the page. */
  get keys(): Handlers<typeof WALK_KEYS> {
    const position = this.position.value;
    const vertical = { toProducer: () => this.#follow('producers'), toReader: () => this.#follow('readers') };
    if (!position) return vertical;
    return {
      ...vertical,
      toLeft: () => this.#turn(position, -1),
      toRight: () => this.#turn(position, 1),
      enter: () => this.#enter(position),
      closeGroup: () => this.#closeGroup(position),
      otherPane: () => this.#cross(position),
      endWalk: () => this.end(),
    };
  }

  end(): void {
    this.#folded = null;
    this.position.value = null;
  }

  /** Continues the walk in a new scene if the walk asked for it by folding a group. Any other scene ends the walk. */
  onPicture(picture: Picture): void {
    const [position, group] = [this.position.value, this.#folded];
    if (!position || position.picture === picture) return;
    this.end();
    const head = group !== null && groupHead(picture, group, position.side);
    if (!head) return;
    const inside = nodesIn(picture, picture.groupBounds(group, position.side) ?? head, position.side);
    this.#start(picture, position.side, nearestTo(picture, inside, [middleOf(head)[0], head.top], 0.01));
  }

  #follow(way: Way): void {
    const [position, rendered] = [this.position.value, this.viewer.rendered.value];
    if (position) this.#leave(position, way);
    else if (rendered) this.#begin(rendered, way);
  }

  /** Starts at an end of the selected tensor, or from the selected node if that is in view, or else within the view. */
  #begin({ picture, view, selected, traces, tracedSide: side }: RenderedView, way: Way): void {
    const ends = fromTheLeft(picture, traces[side][way]);
    const end = nearestTo(picture, ends, middleOf(view));
    if (end !== undefined) {
      this.#arrive({ picture, side, node: end, choices: ends, way });
      return;
    }
    const shown = nodesIn(picture, view, side);
    const node = shown.find((node) => selected.nodes.has(node));
    if (node !== undefined) {
      this.#leave({ picture, side, node, choices: [node] }, way);
      return;
    }
    const whole = shown.filter((node) => contains(view, picture.nodes.bounds(node)));
    const changed = whole.filter((node) => picture.nodeLook(node).status !== 'same');
    const inputs = whole.filter((node) => way === 'readers' && picture.nodeLook(node).kind === 'input');
    const best =
      [changed, inputs, whole].find((nodes) => nodes.length > 0) ?? nodesIn(picture, picture.bounds, side);
    const edge = way === 'readers' ? view.top : view.bottom;
    this.#start(picture, side, nearestTo(picture, best, [middleOf(view)[0], edge], 0.01));
  }

  #start(picture: Picture, side: Side, node: number | undefined): void {
    if (node === undefined) return;
    this.#arrive({ picture, side, node, choices: fromTheLeft(picture, rowOf(picture, node, side)) });
  }

  #leave(position: WalkPosition, way: Way): void {
    const { picture, side, node: from } = position;
    const choices = fromTheLeft(picture, neighboursOf(picture, from, side, way));
    const node =
      choices.find((node) => node === position.from) ??
      nearestTo(picture, choices, middleOf(picture.nodes.bounds(from)), STRAIGHTNESS);
    if (node === undefined)
      this.#refuse(position, `No edge leads ${way === 'readers' ? 'down' : 'up'} from here`);
    else this.#arrive({ picture, side, node, choices, way, from });
  }

  #turn(position: WalkPosition, by: number): void {
    const { choices, node } = position;
    const next = choices[(choices.indexOf(node) + by + choices.length) % choices.length];
    if (next === node) this.#refuse(position, 'No other branch here');
    else this.#arrive({ ...position, node: next, refusal: undefined });
  }

  #enter(position: WalkPosition): void {
    const selection = selectionAt(position);
    if (selection) this.owner().onSelect?.(selection);
    else this.#fold(position.picture.scene.nodeIds[position.node], true);
  }

  #closeGroup(position: WalkPosition): void {
    const group = bandAround(position);
    if (group === undefined) this.#refuse(position, 'No open group is around this');
    else this.#fold(group, false);
  }

  #fold(group: number, isOpen: boolean): void {
    this.#folded = group;
    this.owner().onFold?.(group, isOpen);
  }

  /** Moves to the same node in the other pane, or to the nearest one if that pane lacks it. */
  #cross(position: WalkPosition): void {
    const { picture, node } = position;
    const side = picture.sides.find((side) => side !== position.side);
    if (!side) {
      this.#refuse(position, 'There is only one pane');
      return;
    }
    const others = nodesIn(picture, picture.bounds, side);
    const same = others.find((other) => picture.keyOf(other) === picture.keyOf(node));
    this.#start(picture, side, same ?? nearestTo(picture, others, middleOf(picture.nodes.bounds(node))));
  }

  #arrive(position: WalkPosition): void {
    this.position.value = position;
    this.viewer.follow(position.picture.nodes.bounds(position.node));
    this.owner().onWalk?.(selectionAt(position));
  }

  #refuse(position: WalkPosition, refusal: string): void {
    this.#arrive({ ...position, refusal });
  }
}

function nodesIn(picture: Picture, area: Bounds, side: Side): number[] {
  return picture.nodes.search(area).filter((node) => isInPane(picture.nodeLook(node), side));
}

function selectionAt({ picture, node, side }: WalkPosition): Selection | null {
  const kind = subjectKind(picture.nodeLook(node).kind);
  return kind === 'group' ? null : { kind, id: picture.scene.nodeIds[node], side };
}
