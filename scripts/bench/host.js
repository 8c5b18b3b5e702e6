// A static host as a visitor meets one: it gzips, answers 304 to a known ETag, and sits behind a slow link.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join, relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { lookup } from 'mrmime';

const CHUNK_BYTES = 16_384;
/** Timers fire late. The link may catch up on this much, or it would be slower than it says. */
const SLACK_MS = 3;

/**
 * Serves a folder on loopback. All connections share the link, so workers and service workers are throttled too.
 * @param {string} folder
 * @param {Record<string, Buffer>} extras More files, by their paths on the host.
 * @param {number} megabitsPerSecond
 */
export async function host(folder, extras, megabitsPerSecond) {
  const files = new Map(Object.entries(extras).map(([path, bytes]) => [path, gzipSync(bytes)]));
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files.set(relative(folder, path).replaceAll(sep, '/'), gzipSync(readFileSync(path)));
  }
  const bytesPerMs = (megabitsPerSecond * 1000) / 8;
  let [linkFreeAt, sentBytes] = [0, 0];
  const server = createServer(async (request, response) => {
    const path = request.url?.split('?')[0].slice(1) || 'index.html';
    const body = files.get(path);
    if (!body) return response.writeHead(404).end();
    if (request.headers['if-none-match']) return response.writeHead(304).end();
    response.writeHead(200, {
      'Cache-Control': 'max-age=600',
      'Content-Encoding': 'gzip',
      'Content-Length': body.length,
      'Content-Type': lookup(extname(path)) ?? 'application/octet-stream',
      ETag: '"1"',
    });
    for (let start = 0; start < body.length && !response.destroyed; start += CHUNK_BYTES) {
      const chunk = body.subarray(start, start + CHUNK_BYTES);
      linkFreeAt = Math.max(linkFreeAt, performance.now() - SLACK_MS) + chunk.length / bytesPerMs;
      await sleep(Math.max(0, linkFreeAt - performance.now()));
      response.write(chunk);
      sentBytes += chunk.length;
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, sentBytes: () => sentBytes, close: () => server.close() };
}
