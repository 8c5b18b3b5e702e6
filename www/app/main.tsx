import { render } from 'preact';
import { followAddress } from '../features/link/address';
import { keepForOffline } from '../features/offline/register';
import { prepareStandbyCore } from '../state/cores';
import { escapeBidiControls } from '../ui/bidi';
import { ignoreRepeatedClicks } from '../ui/doubleClicks';
import { keepStepKeysFromSelects } from '../ui/keys';
import { App } from './App';
import { reflectInDocument } from './document';
import { forbidOtherSites } from './policy';
import { prerender } from './prerender';

escapeBidiControls();
keepStepKeysFromSelects();
ignoreRepeatedClicks();
reflectInDocument();
if (!followAddress()) {
  forbidOtherSites();
  prepareStandbyCore(prerender);
}
keepForOffline();
render(<App />, document.body);
