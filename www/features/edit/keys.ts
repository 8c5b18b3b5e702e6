import type { KeySection } from '../../ui/keys';

export const EDIT_KEYS = {
  title: 'Model',
  only: 'model',
  rows: [{ does: 'Undo or redo an edit', keys: { undo: 'Ctrl+Z', redo: ['Ctrl+Shift+Z', 'Ctrl+Y'] } }],
} as const satisfies KeySection;
