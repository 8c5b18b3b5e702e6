import type { KeySection } from '../ui/keys';

export const MODEL_KEYS = {
  title: 'Model',
  only: 'model',
  rows: [
    { does: 'Open a model, rules or inputs', keys: { open: 'Ctrl+O' } },
    { does: 'Save as of this step', keys: { save: 'Ctrl+S' } },
  ],
} as const satisfies KeySection;
