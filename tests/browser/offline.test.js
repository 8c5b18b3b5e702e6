import { join } from 'node:path';
import sirv from 'sirv';
import { root } from '../../scripts/lib/shell.js';
import { pageTest } from './harness.js';
import { listen } from './listen.js';

const OUTAGES = {
  'answers 503': (_, response) => response.writeHead(503).end('Service unavailable'),
  'never answers': () => {},
  'stops in the middle of a file': (_, response) =>
    response.writeHead(200, { 'Content-Type': 'text/html' }).write('<!doctype html><html>'),
};

for (const [outage, answer] of Object.entries(OUTAGES)) {
  pageTest(
    `the kept page and its samples open when the host ${outage}`,
    async (app, page) => {
      let handle = sirv(join(root, 'dist'));
      const host = await listen((request, response) => handle(request, response));
      try {
        app.allow(host.url);
        await page.goto(host.url);
        await page.waitForFunction(() => navigator.serviceWorker.controller?.state === 'activated');
        handle = answer;
        await page.reload();
        await page.getByRole('button', { name: 'Image classifier' }).click();
        await app.painted(0);
      } finally {
        host.stop();
      }
    },
    { serviceWorkers: 'allow' },
  );
}
