import { render } from 'preact';
import { App } from './App';
import { rehearse } from './rehearse';
import { openUrl } from './state/app';
import { reflectInDocument } from './state/document';
import { prepareSpare } from './state/spare';

reflectInDocument();
const url = new URLSearchParams(location.search).get('url');
if (url) openUrl(url);
else prepareSpare(rehearse);
render(<App />, document.body);
