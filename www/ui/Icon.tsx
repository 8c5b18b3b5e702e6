/** Strokes on a 16 by 16 grid. */
const PATHS = {
  first: 'M4 3.5v9M12 3.5 7.5 8l4.5 4.5',
  previous: 'M10 3.5 5.5 8l4.5 4.5',
  next: 'M6 3.5 10.5 8 6 12.5',
  last: 'M12 3.5v9M4 3.5 8.5 8 4 12.5',
  back: 'M7.5 3.5 3 8l4.5 4.5M12.5 3.5 8 8l4.5 4.5',
  forward: 'M3.5 3.5 8 8l-4.5 4.5M8.5 3.5 13 8l-4.5 4.5',
  tick: 'M3 8.5 6.5 12 13 4.5',
  play: 'M5 3v10l8-5z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  close: 'M4 4l8 8M12 4l-8 8',
  open: 'M2 12.5v-9h4L7.5 5H13v2M2 12.5 4 7h10.5l-2 5.5z',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2',
  save: 'M8 2.5V10M5 7l3 3 3-3M3 11v2.5h10V11',
  sidebar: 'M2 3h12v10H2zM6 3v10',
  swap: 'M2.5 5h11M11 2.5 13.5 5 11 7.5M13.5 11h-11M5 8.5 2.5 11 5 13.5',
  pane: 'M2 3h12v10H2z',
  panes: 'M1.5 3h5.2v10H1.5zM9.3 3h5.2v10H9.3z',
  details: 'M2 3h12v10H2zM10 3v10',
  warning: 'M8 2.5 14 13H2zM8 6.5v3M8 11.3v.1',
  error: 'M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM6 6l4 4M10 6l-4 4',
  info: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.5V11M8 5.2v.1',
  reset: 'M3 3v3.5h3.5M3.3 6.3A5 5 0 1 1 3.3 9.7',
  more: 'M3.5 7.7v.6M8 7.7v.6M12.5 7.7v.6',
  plus: 'M3.5 8h9M8 3.5v9',
  minus: 'M3.5 8h9',
  fit: 'M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3',
  edit: 'M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6h7.5a3.5 3.5 0 0 1 0 7H7',
  redo: 'M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3',
  lock: 'M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  shortcut?: string;
  /** Unlike `disabled`, this keeps the keyboard's focus on the button. */
  isDisabled?: boolean;
  isExpanded?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, shortcut, isDisabled, isExpanded, onClick }: IconButtonProps) {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      aria-disabled={isDisabled}
      aria-expanded={isExpanded}
      title={shortcut ? `${label} (${shortcut})` : label}
      onClick={isDisabled ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
