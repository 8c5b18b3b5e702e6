import type { SceneKind } from '../lib';

export interface Heat {
  /** Chooses the colours `--graph-heat-N` and `--graph-on-heat-N`. */
  level: number;
  label: string;
}

/** Colours cards by a quantity, in place of their category. It describes the step shown, and not the one before. */
export interface Tint {
  of(kind: SceneKind, id: number): Heat | undefined;
}
