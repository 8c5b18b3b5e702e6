// Serves the built page and at most one model, to this computer alone. `src/cli/view/server.rs` does the same for those
// who have no Node, and `tests/package/servers.test.js` holds both to the same rules.
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';

const SITE = fileURLToPath(new URL('../../dist', import.meta.url));
const LOOPBACK = '127.0.0.1';
/** Another site's name can be made to resolve to loopback, and its pages could then read the model. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const HEADERS = new Map([
  ['Cache-Control', 'no-cache'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['X-Content-Type-Options', 'nosniff'],
  ['X-Frame-Options', 'DENY'],
]);

/**
 * Gives the address that opens the page, with the model if there is one. Port 0 is any that is free.
 * @param {{ port: number, model?: string }} options
 */
export async function serve({ port, model }) {
  const sendSiteFile = sirv(SITE, { etag: true });
  const modelPath = model && `model/${encodeURIComponent(basename(model))}`;
  const start = modelPath ? `/?${new URLSearchParams({ url: modelPath })}` : '/';
  const server = createServer((request, response) => {
    response.setHeaders(HEADERS);
    if (!OWN_HOST.test(request.headers.host ?? '')) response.writeHead(403).end('Unknown host.');
    else if (request.method !== 'GET' && request.method !== 'HEAD') response.writeHead(405).end();
    else if (model && request.url === '/') response.writeHead(302, { Location: start }).end();
    else if (model && request.url === `/${modelPath}`) void sendModel(model, response);
    else sendSiteFile(request, response);
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return `http://${LOOPBACK}:${address.port}${start}`;
}

/**
 * It is opened for each request, so that reloading the page shows a model that was written again.
 * @param {string} model
 * @param {import('node:http').ServerResponse} response
 */
async function sendModel(model, response) {
  try {
    const file = await open(model);
    response.writeHead(200, {
      'Cache-Control': 'no-store',
      'Content-Length': (await file.stat()).size,
      'Content-Type': 'application/octet-stream',
    });
    await pipeline(file.createReadStream(), response);
  } catch {
    if (!response.headersSent) response.writeHead(404).end();
  }
}
