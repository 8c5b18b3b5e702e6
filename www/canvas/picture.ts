import type { Scene, SceneKind, SceneLook } from '../lib';
import { lastWhere } from '../ui/math';
import type { Bounds } from './bounds';
import type { Selection, Side, Target } from './selection';
import { SpatialIndex } from './spatial';

export interface Curve {
  x0: number;
  y0: number;
  bendTop: number;
  bendBottom: number;
  x1: number;
  y1: number;
}

/** Indices into the scene's columns. */
export interface Parts {
  nodes: number[];
  rows: number[];
  edges: number[];
  labels: number[];
}

const OWN_IDS: SceneKind[] = ['input', 'output', 'constant', 'group'];

export function isPill(kind: SceneKind): boolean {
  return kind === 'input' || kind === 'output' || kind === 'constant';
}

/** Whether the id of a scene node of this kind is that of an operator, a tensor or a group. */
export function subjectKind(kind: SceneKind): 'node' | 'tensor' | 'group' {
  if (kind === 'group') return kind;
  return isPill(kind) ? 'tensor' : 'node';
}

export function isInPane(look: SceneLook, side: Side): boolean {
  return look.pane === 'both' || look.pane === side;
}

const INDEXERS: ((scene: Scene) => SpatialIndex)[] = [
  (scene) => SpatialIndex.ofBoxes(scene.nodeBoxes),
  (scene) => SpatialIndex.ofCurves(scene.edgeCurves),
  (scene) => SpatialIndex.ofBoxes(scene.labelBoxes),
];
/** A smaller scene is indexed at once, since that takes less time than yielding to the browser does. */
const MIN_INDEXED_AHEAD = 20_000;
const builtAhead = new WeakMap<Scene, SpatialIndex[]>();

/** Builds a large scene's spatial indices one at a time, so that the page stays responsive in between. */
export async function indexAhead(scene: Scene): Promise<Scene> {
  if (scene.nodeIds.length < MIN_INDEXED_AHEAD) return scene;
  const indices: SpatialIndex[] = [];
  for (const index of INDEXERS) {
    indices.push(index(scene));
    await new Promise((wake) => setTimeout(wake));
  }
  builtAhead.set(scene, indices);
  return scene;
}

/** A scene from the core, with spatial indices and lookups for finding things in it. */
export class Picture {
  readonly nodes: SpatialIndex;
  readonly edges: SpatialIndex;
  readonly labels: SpatialIndex;
  readonly sides: Side[];
  /** The nodes, edges and labels that differ between the panes. */
  readonly changes: Omit<Parts, 'rows'>;
  /** The nodes that the step wrote. A single pane marks no changes, so the camera goes by these. */
  readonly written: number[];
  /** The nodes that the step's summary names. */
  readonly named: number[];
  readonly closedGroups: number[];

  constructor(readonly scene: Scene) {
    [this.nodes, this.edges, this.labels] = builtAhead.get(scene) ?? INDEXERS.map((index) => index(scene));
    this.sides = scene.mode === 'single' ? ['after'] : ['before', 'after'];
    const differing = (column: Int32Array): number[] =>
      scene.looks.flatMap((look, index) => (look.status === 'same' ? [] : positionsOf(column, index)));
    this.changes = {
      nodes: differing(scene.nodeLooks),
      edges: differing(scene.edgeLooks),
      labels: differing(scene.labelLooks),
    };
    this.written = this.#operators(new Set(scene.writtenIds));
    this.named = this.#operators(new Set(scene.namedIds));
    this.closedGroups = scene.looks
      .flatMap((look, index) => (look.kind === 'group' ? positionsOf(scene.nodeLooks, index) : []))
      .sort((a, b) => a - b);
  }

  #operators(ids: ReadonlySet<number>): number[] {
    const found: number[] = [];
    for (let node = 0; ids.size > 0 && node < this.nodes.count; node++) {
      if (ids.has(this.scene.nodeIds[node]) && subjectKind(this.nodeLook(node).kind) === 'node')
        found.push(node);
    }
    return found;
  }

  /** Whether each pane has a layout of its own. */
  get hasSeparateLayouts(): boolean {
    return this.scene.looks.every(({ pane }) => pane !== 'both');
  }

  get bounds(): Bounds {
    return { left: 0, top: 0, right: this.scene.width, bottom: this.scene.height };
  }

  nodeLook(node: number): SceneLook {
    return this.scene.looks[this.scene.nodeLooks[node]];
  }

  /**
   * A number that identifies a node in every scene of its subgraph. Ids alone do not, since each kind counts
   * from 0.
   */
  keyOf(node: number): number {
    return this.scene.nodeIds[node] * (OWN_IDS.length + 1) + OWN_IDS.indexOf(this.nodeLook(node).kind) + 1;
  }

  edgeLook(edge: number): SceneLook {
    return this.scene.looks[this.scene.edgeLooks[edge]];
  }

  labelLook(label: number): SceneLook {
    return this.scene.looks[this.scene.labelLooks[label]];
  }

  bandLook(band: number): SceneLook {
    return this.scene.looks[this.scene.bandLooks[band]];
  }

  curve(edge: number): Curve {
    const [c, at] = [this.scene.edgeCurves, 6 * edge];
    return {
      x0: c[at],
      y0: c[at + 1],
      bendTop: c[at + 2],
      bendBottom: c[at + 3],
      x1: c[at + 4],
      y1: c[at + 5],
    };
  }

  /** The index of a node's first row, and one past its last. */
  rowsOf(node: number): [number, number] {
    return [this.scene.nodeRowEnds[node - 1] ?? 0, this.scene.nodeRowEnds[node]];
  }

  nodeOfRow(row: number): number {
    return lastWhere(this.nodes.count - 1, (node) => this.scene.nodeRowEnds[node] <= row) + 1;
  }

  /** A closed group's card, or an open one's band as wide as the scene. */
  groupBounds(id: number, side: Side = 'after'): Bounds | undefined {
    const { bandIds, bandSpans, nodeIds } = this.scene;
    const band = bandIds.findIndex((own, band) => own === id && isInPane(this.bandLook(band), side));
    if (band >= 0) return { ...this.bounds, top: bandSpans[2 * band], bottom: bandSpans[2 * band + 1] };
    // Closed instances of a repeated group may share one card. That card has the id of the first of them.
    let card: number | undefined;
    for (const node of this.closedGroups) {
      const isNearer = nodeIds[node] <= id && (card === undefined || nodeIds[node] > nodeIds[card]);
      if (isNearer && isInPane(this.nodeLook(node), side)) card = node;
    }
    return card === undefined ? undefined : this.nodes.bounds(card);
  }

  blockerOf(selection: Selection | null): Parts {
    return this.partsOf(selection?.blocker ? { ...selection.blocker, side: selection.side } : null);
  }

  /** The nodes, rows, edges and labels that show a target, in either pane. */
  partsOf(selection: Target | null): Parts {
    if (selection?.kind === 'call') return { nodes: [], rows: [selection.id], edges: [], labels: [] };
    const { scene } = this;
    const isTensor = selection?.kind === 'tensor';
    const showing = (column: Int32Array): number[] => (isTensor ? positionsOf(column, selection.id) : []);
    const nodes = selection ? positionsOf(scene.nodeIds, selection.id) : [];
    return {
      nodes: nodes.filter((node) => subjectKind(this.nodeLook(node).kind) === selection?.kind),
      rows: showing(scene.rowTensors),
      edges: showing(scene.edgeTensors),
      labels: showing(scene.labelTensors),
    };
  }
}

function positionsOf(column: Int32Array, value: number): number[] {
  const positions: number[] = [];
  for (let at = column.indexOf(value); at >= 0; at = column.indexOf(value, at + 1)) positions.push(at);
  return positions;
}
