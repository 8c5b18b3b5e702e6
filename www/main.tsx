import { render } from 'preact';
import { App } from './App';
import { rehearse } from './rehearse';
import { followAddress } from './state/address';
import { reflectInDocument } from './state/document';
import { prepareSpare } from './state/spare';

reflectInDocument();
if (!followAddress()) prepareSpare(rehearse);
render(<App />, document.body);
