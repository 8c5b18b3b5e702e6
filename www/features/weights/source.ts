import type { WeightsScope } from '../../lib';

/** Names a constant's values: the core's `WeightsSource`, with names for its parts. */
export type Source = [scope: WeightsScope, index: number, isDequantized: boolean];
