import type { WeightsScope } from '../../lib';

/** Which values are meant, as the core's methods take them. */
export type Source = [scope: WeightsScope, index: number, isDequantized: boolean];
