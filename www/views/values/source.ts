import type { WeightsScope } from '../../lib';
import type { Answerer } from '../../state/useQuery';

/** Names a tensor's values: the core's `WeightsSource`, with names for its parts. */
export type Source = [scope: WeightsScope, index: number, isDequantized: boolean];

/** The worker that has the values: the session's for constants, and a run's for what that computed. */
export interface Holder extends Answerer {
  /** The step of the model that the values belong to. */
  step: number;
}
