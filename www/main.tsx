import { render } from 'preact';
import { App } from './App';
import { openUrl, prepare } from './state/app';
import { reflectInDocument } from './state/document';

prepare();
reflectInDocument();
const url = new URLSearchParams(location.search).get('url');
if (url) openUrl(url);
render(<App />, document.body);
