import type { KeySection } from '../../ui/keys';

export const DIFFERENCE_KEYS = {
  title: 'Differences',
  only: 'comparison',
  rows: [
    { does: 'Previous or next', keys: { previousDifference: 'ArrowLeft', nextDifference: 'ArrowRight' } },
    { does: 'First or last', keys: { firstDifference: 'Home', lastDifference: 'End' } },
  ],
} as const satisfies KeySection;
