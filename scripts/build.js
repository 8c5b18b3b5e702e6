// npm run build [-- --quick]
import { parseArgs } from 'node:util';
import { buildSite } from './lib/site.js';

const { values } = parseArgs({ options: { quick: { type: 'boolean', default: false } } });
await buildSite(values);
