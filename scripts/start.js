// npm start [-- --quick --port N MODEL]
import { prepareToServe } from './lib/serve-command.js';
import { buildSite } from './lib/site.js';

const args = process.argv.slice(2);
const serve = prepareToServe(args.filter((arg) => arg !== '--quick'));
await buildSite({ quick: args.includes('--quick') });
await serve();
