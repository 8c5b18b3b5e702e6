import { render } from 'preact';

render(<h1>Fuselens</h1>, document.body);
