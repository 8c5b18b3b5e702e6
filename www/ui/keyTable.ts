// Every shortcut. The handlers and the keyboard map both read this table, so a key is added only here.

export interface KeyRow {
  does: string;
  /** By action, as `KeyboardEvent.key` names them, after `Ctrl+` or `Shift+`. Of several, the map shows the first. */
  keys: Record<string, string | readonly string[]>;
  /** In the map, where the keys are too many to list. */
  shown?: string;
}

export interface KeySection {
  title: string;
  note?: string;
  /** The screen that it is for, if not both. */
  only?: 'model' | 'comparison';
  rows: readonly KeyRow[];
}

export const KEYS = [
  {
    title: 'Steps',
    only: 'model',
    rows: [
      { does: 'Previous or next step', keys: { previousStep: 'ArrowLeft', nextStep: 'ArrowRight' } },
      {
        does: 'Previous or next pass',
        keys: { previousPass: 'Shift+ArrowLeft', nextPass: 'Shift+ArrowRight' },
      },
      { does: 'First or last step', keys: { firstStep: 'Home', lastStep: 'End' } },
      { does: 'Play or pause', keys: { play: 'P' } },
    ],
  },
  {
    title: 'Differences',
    only: 'comparison',
    rows: [
      { does: 'Previous or next', keys: { previousDifference: 'ArrowLeft', nextDifference: 'ArrowRight' } },
      { does: 'First or last', keys: { firstDifference: 'Home', lastDifference: 'End' } },
    ],
  },
  {
    title: 'Model',
    only: 'model',
    rows: [
      { does: 'Open a model or rules', keys: { open: 'Ctrl+O' } },
      { does: 'Save as of this step', keys: { save: 'Ctrl+S' } },
    ],
  },
  {
    title: 'Page',
    rows: [
      { does: 'Search', keys: { search: 'Ctrl+F' } },
      { does: 'Put the focus on the graph', keys: { focusGraph: 'G' } },
      { does: 'Close what is open', keys: { close: 'Escape' } },
      { does: 'Resize the drawer, on its edge', keys: { taller: 'ArrowUp', shorter: 'ArrowDown' } },
      { does: 'Show these keys', keys: { showKeys: '?' } },
    ],
  },
  {
    title: 'Walking the graph',
    note: 'When the graph has the focus, ↑ or ↓ begins a walk.',
    rows: [
      { does: 'To a producer or a reader', keys: { toProducer: 'ArrowUp', toReader: 'ArrowDown' } },
      { does: 'To another of them', keys: { toLeft: 'ArrowLeft', toRight: 'ArrowRight' } },
      { does: 'Open a group, or the details', keys: { enter: 'Enter' } },
      { does: 'Close the group around you', keys: { closeGroup: 'Backspace' } },
      { does: 'Cross to the other pane', keys: { otherPane: 'X' } },
      { does: 'End the walk', keys: { endWalk: 'Escape' } },
    ],
  },
  {
    title: 'Moving the view',
    note: 'When the graph has the focus.',
    rows: [
      { does: 'Pan', keys: { panUp: 'W', panLeft: 'A', panDown: 'S', panRight: 'D' } },
      { does: 'Scroll by a page', keys: { pageUp: 'PageUp', pageDown: 'PageDown' } },
      {
        does: 'Jump: 1 is the top, 9 the bottom',
        keys: { jump: ['1', '2', '3', '4', '5', '6', '7', '8', '9'] },
        shown: '1–9',
      },
      { does: 'Zoom in, out, or to fit', keys: { zoomIn: ['+', '='], zoomOut: '-', fit: '0' } },
    ],
  },
] as const satisfies readonly KeySection[];

type ActionsOf<Row> = Row extends { keys: infer Keys } ? keyof Keys : never;

export type Action = ActionsOf<(typeof KEYS)[number]['rows'][number]>;
