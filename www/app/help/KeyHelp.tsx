import { signal } from '@preact/signals';
import { PAGE_KEYS, useKeys } from '../../ui/keys';
import { lazy } from '../../ui/lazy';

const isShown = signal(false);
const KeyMap = lazy(() => import('./KeyMap'));

export function showKeys(): void {
  isShown.value = true;
}

function onClose(): void {
  isShown.value = false;
}

export function KeyHelp() {
  useKeys(PAGE_KEYS, { showKeys });
  return isShown.value ? <KeyMap onClose={onClose} /> : null;
}
