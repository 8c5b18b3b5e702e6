import type { WeightsScope } from '../../lib';

/** Names a constant's values, in the order that the core's methods take their arguments. */
export type Source = [scope: WeightsScope, index: number, isDequantized: boolean];
