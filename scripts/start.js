// npm start [-- --port N MODEL]
import { prepareToServe } from './lib/serve-command.js';
import { buildSite } from './lib/site.js';

const serve = prepareToServe(process.argv.slice(2));
await buildSite();
await serve();
