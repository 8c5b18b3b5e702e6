import type { SceneKind } from '../lib';

export interface Heat {
  /** Chooses the colours `--graph-heat-N` and `--graph-on-heat-N`. */
  level: number;
  label: string;
}

/** Colours cards by a quantity instead of their category. Only the pane after the step is coloured. */
export interface Tint {
  of(kind: SceneKind, id: number): Heat | undefined;
}
