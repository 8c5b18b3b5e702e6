import type { Session } from '../../state/session';
import { lazy } from '../../ui/lazy';
import { register } from '../registry';
import { compareWith } from './compareWith';
import { DIFFERENCE_KEYS } from './keys';
import { measuringOf } from './layers/ofSession';
import { COLOURINGS } from './layers/places';

const load = () => import('./layers/StepLayers');
const Layers = lazy(async () => ({ default: (await load()).StepLayers }));
const Colours = lazy(async () => ({ default: (await load()).StepColours }));
const Details = lazy(async () => ({ default: (await load()).StepDetails }));
const hasErrors = (session: Session): boolean => Boolean(measuringOf(session).value?.result.value);

register({
  menu: [{ label: 'Compare with…', group: 'compare', run: compareWith }],
  keys: DIFFERENCE_KEYS,
  runView: { id: 'layers', label: 'Layer errors', View: Layers },
  colourings: COLOURINGS.map((colouring) => ({ ...colouring, isOffered: hasErrors, View: Colours })),
  slots: {
    comparison: lazy(() => import('./ComparisonScreen')),
    detailsTop: ({ session }) => (hasErrors(session) ? <Details session={session} /> : null),
  },
});
