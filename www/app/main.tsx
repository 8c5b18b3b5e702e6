import './features';
import { render } from 'preact';
import { features } from '../features/registry';
import { prepareStandbyCore } from '../state/cores';
import { screen } from '../state/screen';
import { escapeBidiControls } from '../ui/bidi';
import { ignoreRepeatedClicks } from '../ui/doubleClicks';
import { keepStepKeysFromSelects } from '../ui/keys';
import { App } from './App';
import { reflectInDocument } from './document';
import { forbidOtherSites } from './policy';
import { prerender } from './prerender';

function start(): void {
  escapeBidiControls();
  keepStepKeysFromSelects();
  ignoreRepeatedClicks();
  reflectInDocument();
  for (const feature of features) feature.start?.();
  // If the address names a model, the link feature has begun to open it.
  if (screen.value.kind === 'empty') {
    forbidOtherSites();
    prepareStandbyCore(prerender);
  }
  render(<App />, document.body);
}

// In a browser that is too old, `browserCheck.ts` has left a message, which must stay.
if (document.documentElement.dataset.state !== 'failed') start();
