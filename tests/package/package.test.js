// Packs the built site, installs the package in an empty folder, and uses it as its README says.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { findHeadlessChromium } from '../../scripts/lib/browsers.js';
import { root } from '../../scripts/lib/shell.js';

const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
const command = join(folder, 'node_modules/.bin/fuselens-web');
const MODEL = 'modèle #1 100%.bin';
let server;
let address;

before(async () => {
  const npm = (cwd, ...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd, encoding: 'utf8' });
  const packed = npm(root, 'pack', '--ignore-scripts', '--pack-destination', folder)
    .trim()
    .split('\n')
    .at(-1);
  npm(
    folder,
    'install',
    '--prefix',
    folder,
    '--no-audit',
    '--no-fund',
    '--prefer-offline',
    join(folder, packed),
  );
  copyFileSync(join(root, 'dist/samples/classifier.tflite'), join(folder, MODEL));
  writeFileSync(join(folder, 'secret.txt'), 'secret');
  server = spawn(command, ['--port', '0', MODEL], { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  address = new URL(/http:\S+/.exec(await once(server.stdout, 'data'))[0]);
});

after(() => {
  server?.kill();
  rmSync(folder, { recursive: true });
});

/** Unlike `fetch`, it sends the path and the host as they are. */
async function request(path, host = address.host) {
  const [response] = await once(
    get({ host: address.hostname, port: address.port, path, headers: { host } }),
    'response',
  );
  return { status: response.statusCode, body: await text(response) };
}

test('the address that it prints opens the model, and so does the bare one', async () => {
  const browser = await chromium.launch({ executablePath: findHeadlessChromium() });
  try {
    const page = await browser.newPage();
    for (const url of [address.href, address.origin]) {
      await page.goto(url);
      await page.locator(':root[data-state=drawn]').waitFor();
      assert.equal(await page.getByRole('heading', { level: 1 }).textContent(), MODEL);
    }
  } finally {
    await browser.close();
  }
});

test('it listens on loopback, and answers only to its own name', async () => {
  assert.equal(address.hostname, '127.0.0.1');
  const model = `/${address.searchParams.get('url')}`;
  assert.equal((await request(model, `localhost:${address.port}`)).status, 200);
  for (const host of ['models.example', `localhost.example:${address.port}`, `127.0.0.1.example`])
    assert.deepEqual(await request(model, host), { status: 403, body: 'Unknown host.' });
});

test('it serves the page and that model, and nothing else', async () => {
  assert.equal((await request('/index.html')).body, readFileSync(join(root, 'dist/index.html'), 'utf8'));
  const others = [
    '/secret.txt',
    '/model/secret.txt',
    '/../package.json',
    '/%2e%2e/package.json',
    '/model/',
    '/%',
  ];
  for (const path of others) assert.equal((await request(path)).status, 404, path);
});

test('a wrong call names its cause', () => {
  const call = (...args) => spawnSync(command, args, { cwd: folder, encoding: 'utf8' });
  for (const [args, status, cause] of [
    [['missing.tflite'], 1, /no such file/],
    [['.'], 1, /folder/],
    [['--port', address.port], 1, /is in use/],
    [['--port', 'many'], 2, /must be a number/],
    [['--prot', '1'], 2, /Usage/],
  ]) {
    const result = call(...args);
    assert.equal(result.status, status);
    assert.match(result.stderr, cause);
  }
});
