import type { Culprit } from '../lib';

export type Side = 'before' | 'after';

/** An operator or a tensor, by its id, which no step changes. A lone pane is the side `after`. */
export interface Selection {
  kind: 'node' | 'tensor';
  id: number;
  side: Side;
  /** What blocks a rewrite that nearly applied to this operator. */
  blocker?: Culprit;
}

/**
 * What the pointer can be on. A `call` is a row that opens a subgraph, by its index in the scene. A `group`
 * is a closed group's card, and a `band` is an open group's title.
 */
export type Target = Selection | { kind: 'call' | 'group' | 'band'; id: number; side: Side };

/** Where the camera goes. A group that was just opened or closed stays where it was. */
export type Focus = Selection | { kind: 'group'; id: number } | 'change' | 'start' | 'whole';

export function isSelection(target: Target): target is Selection {
  return target.kind === 'node' || target.kind === 'tensor';
}

export function isSameTarget(a: Target | null, b: Target | null): boolean {
  return a?.kind === b?.kind && a?.id === b?.id && a?.side === b?.side;
}
