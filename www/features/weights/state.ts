// The Weights tab's choices, which last while the tab is closed.

import { signal } from '@preact/signals';
import { perSession } from '../../state/perSession';
import { defaultAxes } from '../../views/values/axes';
import { ViewerChoices } from '../../views/values/choices';

export const choicesFor = perSession(() => ({
  constant: signal<{ subgraph: number; index: number } | null>(null),
  viewer: new ViewerChoices(defaultAxes, false),
}));
