import type { KeySection } from '../../ui/keys';

export const STEP_KEYS = {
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
} as const satisfies KeySection;
