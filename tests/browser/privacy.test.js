import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sirv from 'sirv';
import { root } from '../../scripts/lib/shell.js';
import { pageTest, sample } from './harness.js';
import { listen } from './listen.js';

pageTest(
  'the policy stops inline script, eval and requests to other sites',
  async (_, page) => {
    let requests = 0;
    const other = await listen((_, response) => response.end(String(++requests)));
    try {
      const blocked = await page.evaluate(async (url) => {
        const violations = [];
        const three = new Promise((resolve) => {
          addEventListener(
            'securitypolicyviolation',
            ({ blockedURI }) => violations.push(blockedURI) === 3 && resolve(),
          );
        });
        document.head.append(
          Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }),
        );
        setTimeout('window.ran = true');
        await fetch(url).catch(() => {});
        await three;
        return { violations: violations.sort(), ran: window.ran };
      }, other.url);
      assert.deepEqual(blocked, { violations: ['eval', other.url, 'inline'], ran: undefined });
      assert.equal(requests, 0);
    } finally {
      other.stop();
    }
  },
  { breaksPolicy: true },
);

pageTest(
  'after one visit the page works offline, and it picks up a new release',
  async (app, page) => {
    const sendFile = sirv(join(root, 'dist'));
    let release = 1;
    let isOnline = true;
    const host = await listen(async (request, response) => {
      if (!isOnline) return response.destroy();
      if (release === 1 || !['/', '/index.html', '/offline.js'].includes(request.url))
        return sendFile(request, response);
      const isPage = request.url !== '/offline.js';
      const old = readFileSync(join(root, 'dist', isPage ? 'index.html' : 'offline.js'), 'utf8');
      response.writeHead(200, { 'Content-Type': isPage ? 'text/html' : 'text/javascript' });
      response.end(
        isPage
          ? old.replace('<html', '<html data-release="2"')
          : old.replaceAll(/\b[0-9a-f]{12}\b/g, 'second'),
      );
    });
    const shownRelease = () => page.locator('html').getAttribute('data-release');
    const keeps = (id) =>
      page.evaluate(async (id) => {
        const isKept = async () => (await caches.keys()).some((name) => name.endsWith(id));
        const isInCharge = (now) => !now.installing && !now.waiting && now.active.state === 'activated';
        while (!(await isKept()) || !isInCharge(await navigator.serviceWorker.ready))
          await new Promise((wake) => setTimeout(wake, 50));
      }, id);
    try {
      app.allow(host.url);
      await page.goto(host.url);
      await keeps('');
      isOnline = false;
      await page.reload();
      await app.open(sample('classifier'));
      await app.button('Cost').click();
      await app.shows('Peak memory');
      assert.equal(await shownRelease(), null);

      [isOnline, release] = [true, 2];
      await page.reload();
      assert.equal(await shownRelease(), '2');
      await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
      await keeps('second');
      isOnline = false;
      await page.reload();
      assert.equal(await shownRelease(), '2');
    } finally {
      host.stop();
    }
  },
  { serviceWorkers: 'allow' },
);
