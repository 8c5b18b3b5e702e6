import { render } from 'preact';
import { App } from './App';
import { forbidOtherSites } from './core/policy';
import { keepStepKeysFromSelects } from './keys/useKeys';
import { keepForOffline } from './offline/register';
import { rehearse } from './rehearse';
import { followAddress } from './state/address';
import { reflectInDocument } from './state/document';
import { prepareSpare } from './state/spare';
import { spellOutDirections } from './ui/directions';
import { dropRepeatedClicks } from './ui/doubleClicks';

spellOutDirections();
keepStepKeysFromSelects();
dropRepeatedClicks();
reflectInDocument();
if (!followAddress()) {
  forbidOtherSites();
  prepareSpare(rehearse);
}
keepForOffline();
render(<App />, document.body);
