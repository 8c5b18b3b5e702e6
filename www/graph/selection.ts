export type Side = 'before' | 'after';

/** An operator or a tensor, by its lasting id. A lone pane is the side `after`. */
export interface Selection {
  kind: 'node' | 'tensor';
  id: number;
  side: Side;
}

/** Where the camera goes. */
export type Focus = Selection | 'change' | 'start';

export function isSameSelection(a: Selection | null, b: Selection | null): boolean {
  return a?.kind === b?.kind && a?.id === b?.id && a?.side === b?.side;
}
