const ACTS_ONCE = '[data-once]';

/**
 * Makes a button with the attribute `data-once` act once for a double click, or for an Enter that is held down. The
 * second click is dropped wherever it lands, since the first may have moved another button under the pointer.
 */
export function ignoreRepeatedClicks(): void {
  let hasActed = false;
  const onClick = (event: MouseEvent): void => {
    if (event.detail <= 1)
      hasActed = event.target instanceof Element && event.target.closest(ACTS_ONCE) !== null;
    else if (hasActed) drop(event);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!event.repeat) hasActed = false;
    else if (hasActed && event.key === 'Enter') drop(event);
  };
  addEventListener('click', onClick, { capture: true });
  addEventListener('keydown', onKeyDown, { capture: true });
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
