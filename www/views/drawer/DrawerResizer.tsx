import type { Signal } from '@preact/signals';
import { useRef } from 'preact/hooks';
import { handleKey, PAGE_KEYS } from '../../ui/keys';
import { clamp } from '../../ui/math';

const [MIN_SHARE, MAX_SHARE, BY_KEY] = [20, 80, 5];

/** The drawer's top edge. `share` is the drawer's height, as a percentage of the room that it shares with the graph. */
export function DrawerResizer({ share }: { share: Signal<number> }) {
  const press = useRef<{ y: number; share: number; room: number } | null>(null);
  const resize = (to: number): void => {
    share.value = clamp(to, MIN_SHARE, MAX_SHARE);
  };
  return (
    <hr
      class="drawer-resizer"
      tabIndex={0}
      aria-label="Height of the drawer"
      aria-valuemin={MIN_SHARE}
      aria-valuemax={MAX_SHARE}
      aria-valuenow={Math.round(share.value)}
      onKeyDown={(event) =>
        handleKey(event, PAGE_KEYS, {
          taller: () => resize(share.value + BY_KEY),
          shorter: () => resize(share.value - BY_KEY),
        })
      }
      onPointerDown={({ button, clientY, currentTarget, pointerId }) => {
        const area = currentTarget.closest('.graph-area');
        if (button !== 0 || !area) return;
        currentTarget.setPointerCapture(pointerId);
        press.current = { y: clientY, share: share.value, room: area.clientHeight };
      }}
      onPointerMove={({ clientY }) => {
        const from = press.current;
        if (from) resize(from.share + (100 * (from.y - clientY)) / from.room);
      }}
      onLostPointerCapture={() => {
        press.current = null;
      }}
    />
  );
}
