import type { ComponentChildren } from 'preact';

interface Props {
  label: string;
  /** What each column says when it is pointed at. */
  titles: string[];
  /** Draws from x = `column` to `column + 1`, and from y = 0 at the top to 1. */
  children: (column: number) => ComponentChildren;
}

export function Plot({ label, titles, children }: Props) {
  return (
    <svg
      class="plot"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${titles.length} 1`}
      preserveAspectRatio="none"
    >
      {titles.map((title, column) => (
        <g key={column}>
          <title>{title}</title>
          <rect class="plot-slot" x={column} width="1" height="1" />
          {children(column)}
        </g>
      ))}
    </svg>
  );
}
