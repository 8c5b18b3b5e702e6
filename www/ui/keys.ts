import { type Action, KEYS, type KeySection } from './keyTable';
import { useWindowEvent } from './useWindowEvent';

export type Handlers = { [Name in Action]?: (event: KeyboardEvent) => void };

/** Controls that have their own use for plain keys. */
const TAKES_KEYS =
  ':is(select:open, textarea, input:not([type=checkbox], [data-leaves-keys]), :popover-open *)';
/** A closed select would change its value on these too. It keeps ↑ and ↓, and the keys that open it. */
const STEP_KEYS = ['ArrowLeft', 'ArrowRight', 'Home', 'End'];

/** Key presses whose default was prevented only to keep them from a select, so that no handler has them yet. */
const keptFromSelects = new WeakSet<Event>();

const BINDINGS = (KEYS as readonly KeySection[]).flatMap(({ rows }) =>
  rows.flatMap(({ keys }) => Object.entries(keys) as [Action, string | string[]][]),
);

/** This holds even while there is nothing to step through, as when the model that a select chose is opening. */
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
export function useKeys(handlers: Handlers): void {
  useWindowEvent('keydown', (event) => handleKeyOutsideFields(event, handlers));
}

/** Leaves to a field, a menu or a dialog the keys that are its own. */
export function handleKeyOutsideFields(event: KeyboardEvent, handlers: Handlers): void {
  const takers = event.ctrlKey || event.metaKey ? ':modal, :modal *' : `:modal, :modal *, ${TAKES_KEYS}`;
  if (!(event.target instanceof Element && event.target.matches(takers))) handleKey(event, handlers);
}

/** Runs the handler that the table gives the key to, unless another has taken the key. */
export function handleKey(event: KeyboardEvent, handlers: Handlers): void {
  if ((event.defaultPrevented && !keptFromSelects.has(event)) || event.altKey) return;
  const chord = chordOf(event);
  const binding = BINDINGS.find(([action, keys]) => handlers[action] && [keys].flat().includes(chord));
  if (!binding) return;
  event.preventDefault();
  keptFromSelects.delete(event);
  handlers[binding[0]]?.(event);
}

function chordOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  // Whether a sign or a digit takes Shift depends on the keyboard.
  const hasShift = shiftKey && /^\p{L}/u.test(key);
  return `${ctrlKey || metaKey ? 'Ctrl+' : ''}${hasShift ? 'Shift+' : ''}${key.length === 1 ? key.toUpperCase() : key}`;
}
