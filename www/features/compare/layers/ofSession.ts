// The original of the open model, compared with one of its steps.
import { signal } from '@preact/signals';
import { perSession } from '../../../state/perSession';
import type { Measuring } from './measuring';

/** Null until the user has opened the view, so that nothing is downloaded for it before. */
export const measuringOf = perSession(() => signal<Measuring | null>(null));
