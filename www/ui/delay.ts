import { type Signal, useSignal } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';

/** Sets a flag after a delay, and returns the function that cancels this. */
export function setTrueAfter(flag: Signal<boolean>, ms: number): () => void {
  const timer = setTimeout(() => {
    flag.value = true;
  }, ms);
  return () => clearTimeout(timer);
}

/** Whether a condition has held for `ms` without a break. */
export function useHasLasted(holds: boolean, ms: number): boolean {
  const hasLasted = useSignal(false);
  useLayoutEffect(() => {
    hasLasted.value = false;
    return holds ? setTrueAfter(hasLasted, ms) : undefined;
  }, [holds, ms]);
  return hasLasted.value && holds;
}
