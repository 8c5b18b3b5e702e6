import { signal } from '@preact/signals';
import { useKeys } from '../../ui/keys';
import { Lazy } from '../../ui/Lazy';

const isShown = signal(false);
const load = () => import('./KeyMap');

export function showKeys(): void {
  isShown.value = true;
}

function onClose(): void {
  isShown.value = false;
}

export function KeyHelp() {
  useKeys({ showKeys });
  return isShown.value ? <Lazy load={load} props={{ onClose }} /> : null;
}
