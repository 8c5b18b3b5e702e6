import { useWindowEvent } from './useWindowEvent';
export interface KeyRow {
  does: string;
  /**
   * The keys of each action, as `KeyboardEvent.key` names them, after `Ctrl+` or `Shift+`. The keyboard map, which
   * `?` opens, shows only the first.
   */
  keys: Record<string, string | readonly string[]>;
  /** What the map shows instead of the keys, if they are too many to list. */
  shown?: string;
}

/** A set of shortcuts. Its handlers and the keyboard map both read it, so each key is written once. */
export interface KeySection {
  /** The map joins the sections that share a title. */
  title: string;
  note?: string;
  /** The screen whose map lists this section, if not both. */
  only?: 'model' | 'comparison';
  rows: readonly KeyRow[];
}

type ActionsOf<Row> = Row extends { keys: infer Keys } ? keyof Keys : never;

export type Handlers<Section extends KeySection> = {
  [Action in ActionsOf<Section['rows'][number]>]?: (event: KeyboardEvent) => void;
};

export const PAGE_KEYS = {
  title: 'Page',
  rows: [
    { does: 'Put the focus on the graph', keys: { focusGraph: 'G' } },
    { does: 'Close what is open', keys: { close: 'Escape' } },
    { does: 'Resize the drawer, on its edge', keys: { taller: 'ArrowUp', shorter: 'ArrowDown' } },
    { does: 'Show these keys', keys: { showKeys: '?' } },
  ],
} as const satisfies KeySection;

/** Controls that have their own use for plain keys. */
const TAKES_KEYS =
  ':is(select:open, textarea, input:not([type=checkbox], [data-leaves-keys]), :popover-open *)';
/** A closed select would change its value on these keys too. It still gets ↑ and ↓, and the keys that open it. */
const STEP_KEYS = ['ArrowLeft', 'ArrowRight', 'Home', 'End'];

/** Key presses whose default was prevented only to keep them from a select, so that no handler has them yet. */
const keptFromSelects = new WeakSet<Event>();

/** Keeps a closed select from acting on the step keys, even while there are no steps, as when its model is opening. */
export function keepStepKeysFromSelects(): void {
  const onKeyDown = (event: KeyboardEvent): void => {
    const { target, key, altKey, metaKey } = event;
    if (!(target instanceof HTMLSelectElement) || !STEP_KEYS.includes(key) || altKey || metaKey) return;
    if (target.matches(`:modal *, ${TAKES_KEYS}`)) return;
    event.preventDefault();
    keptFromSelects.add(event);
  };
  addEventListener('keydown', onKeyDown, { capture: true });
}

/** Handles these keys wherever the focus is, for as long as the component is mounted. */
export function useKeys<Section extends KeySection>(section: Section, handlers: Handlers<Section>): void {
  useWindowEvent('keydown', (event) => handleKeyOutsideFields(event, section, handlers));
}

/** Like `handleKey`, but leaves a focused field, menu or dialog the keys that it uses itself. */
export function handleKeyOutsideFields<Section extends KeySection>(
  event: KeyboardEvent,
  section: Section,
  handlers: Handlers<Section>,
): void {
  const takers = event.ctrlKey || event.metaKey ? ':modal, :modal *' : `:modal, :modal *, ${TAKES_KEYS}`;
  if (!(event.target instanceof Element && event.target.matches(takers))) handleKey(event, section, handlers);
}

/** Runs the handler of the action that `section` gives the key to, unless an earlier listener took the key. */
export function handleKey<Section extends KeySection>(
  event: KeyboardEvent,
  section: Section,
  handlers: Handlers<Section>,
): void {
  if ((event.defaultPrevented && !keptFromSelects.has(event)) || event.altKey) return;
  const chord = chordOf(event);
  const bindings = section.rows.flatMap(({ keys }) => Object.entries(keys));
  const action = bindings.find(([, chords]) => [chords].flat().includes(chord))?.[0];
  const handler = handlers[action as keyof Handlers<Section>];
  if (!handler) return;
  event.preventDefault();
  keptFromSelects.delete(event);
  handler(event);
}

function chordOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  // Whether a sign or a digit takes Shift depends on the keyboard.
  const hasShift = shiftKey && /^\p{L}/u.test(key);
  return `${ctrlKey || metaKey ? 'Ctrl+' : ''}${hasShift ? 'Shift+' : ''}${key.length === 1 ? key.toUpperCase() : key}`;
}
