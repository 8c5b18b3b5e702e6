import { useLayoutEffect } from 'preact/hooks';
import type { Shade, Tint } from '../canvas/tint';
import { graphTint } from './panels';

/** Says what the shades mean, and colours the graph for as long as it is on the page. */
export function Legend({ tint, shades }: { tint: Tint; shades: readonly Shade[] }) {
  useLayoutEffect(() => {
    graphTint.value = tint;
    return () => {
      if (graphTint.peek() === tint) graphTint.value = null;
    };
  }, [tint]);
  return (
    <ul class="legend" aria-label="Legend">
      {shades.map(({ name, label }) => (
        <li
          key={name}
          style={{ background: `var(--graph-tint-${name})`, color: `var(--graph-on-tint-${name})` }}
        >
          {label}
        </li>
      ))}
    </ul>
  );
}
