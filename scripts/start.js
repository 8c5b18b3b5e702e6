// npm start [-- --quick --port N]
import { parseArgs } from 'node:util';
import { root } from './lib/shell.js';
import { buildSite } from './lib/site.js';

const { values } = parseArgs({
  options: {
    quick: { type: 'boolean', default: false },
    port: { type: 'string', default: process.env.PORT ?? '8080' },
  },
});
await buildSite(values);
const { preview } = await import('vite');
const server = await preview({ root, preview: { host: '127.0.0.1', port: Number(values.port) } });
console.log(`\nFuselens is at ${server.resolvedUrls?.local[0]} (Ctrl+C stops it)`);
