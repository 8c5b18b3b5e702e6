import { once } from 'node:events';
import { createServer } from 'node:http';

/** Starts another site, on loopback. */
export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/`, stop };
}
