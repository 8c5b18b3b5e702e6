import type { SceneKind, SceneStatus, Severity } from '../lib';

type Token =
  | SceneKind
  | Severity
  | Exclude<SceneStatus, 'same'>
  | `${Exclude<SceneStatus, 'same'>}-soft`
  | 'background'
  | 'card'
  | 'outline'
  | 'text'
  | 'muted'
  | 'selected'
  | 'selected-soft'
  | 'hovered'
  | 'blocker'
  | 'band'
  | 'band-outline'
  | 'group-outline'
  | 'map'
  | 'traced'
  | 'on-header'
  | 'on-status'
  | `${'' | 'on-'}tint-${string}`
  | 'font';

/** The `--graph-*` properties of graph.css, as they were when first asked for. */
export type Theme = (token: Token) => string;

export function readTheme(element: Element): Theme {
  const style = getComputedStyle(element);
  const known = new Map<Token, string>();
  return (token) => {
    const value = known.get(token) ?? style.getPropertyValue(`--graph-${token}`).trim();
    known.set(token, value);
    return value;
  };
}
