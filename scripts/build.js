// npm run build
import { parseArgs } from 'node:util';
import { buildSite } from './lib/site.js';

parseArgs({ options: {} });
await buildSite();
