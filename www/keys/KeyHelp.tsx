import { signal } from '@preact/signals';
import { Lazy } from '../ui/Lazy';
import { useKeys } from './useKeys';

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
