// The rules of the local server, for both of its forms: `fuselens-web` in Node, and `fuselens view`.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';
import { chromium } from 'playwright-core';
import { findHeadlessChromium } from '../../scripts/lib/browsers.js';
import { root } from '../../scripts/lib/shell.js';

const SITE = join(root, 'dist');
const MODEL = "modèle #1 (it's 100%)+.bin";
const SAMPLE = fs.readFileSync(join(SITE, 'samples/classifier.tflite'));
const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.wasm': 'application/wasm',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
};

const folder = fs.mkdtempSync(join(tmpdir(), 'fuselens-'));
const options = { cwd: folder, env: { ...process.env, PORT: undefined } };
fs.writeFileSync(join(folder, 'secret.txt'), 'secret');

/** A copy of the command in `prefix`, as pip or cargo would install it. */
function install(prefix) {
  const program = join(folder, prefix, 'bin/fuselens');
  fs.cpSync(resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'debug/fuselens'), program);
  return program;
}

// As pipx leaves it: a link to the command, which has the wheel's page beside it.
fs.symlinkSync(install('venv'), join(folder, 'fuselens'));
fs.cpSync(SITE, join(folder, 'venv/share/fuselens/page'), { recursive: true });
fs.writeFileSync(join(folder, 'venv/share/fuselens/package.json'), 'secret');

const SERVERS = {
  'fuselens-web': [process.execPath, join(root, 'scripts/serve.js')],
  'fuselens view': [join(folder, 'fuselens'), 'view'],
};

const running = [];
const browser = await chromium.launch({ executablePath: findHeadlessChromium() });
after(async () => {
  for (const server of running) server.kill();
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

async function start([program, ...args], env = {}) {
  const server = spawn(program, args, {
    cwd: folder,
    env: { ...options.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  running.push(server);
  const [line] = await Promise.race([once(server.stdout, 'data'), once(server, 'close')]);
  return { server, address: new URL(/http:[^\s"]+/.exec(line)[0]) };
}

/** Unlike `fetch`, it sends the path and the host as they are. */
async function send({ hostname, port }, path, more = {}) {
  const [response] = await once(
    http.request({ hostname, port, path, agent: false, ...more }).end(),
    'response',
  );
  return response;
}

for (const [name, command] of Object.entries(SERVERS)) {
  describe(name, { timeout: 120_000 }, () => {
    let address;
    let model;
    before(async () => {
      fs.writeFileSync(join(folder, MODEL), SAMPLE);
      ({ address } = await start([...command, '--port', '0', MODEL]));
      model = `/${address.searchParams.get('url')}`;
    });

    async function request(path, more) {
      const response = await send(address, path, more);
      return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
    }

    test('the bare address leads to the printed one, which opens the model', async () => {
      const page = await browser.newPage();
      await page.goto(address.origin);
      await page.locator(':root[data-state=drawn]').waitFor();
      assert.equal(await page.getByRole('heading', { level: 1 }).textContent(), MODEL);
      await page.close();
      assert.equal((await request('/')).headers.location, `/${address.search}`);
    });

    test('it listens on loopback, and answers only to its own name', async () => {
      assert.equal(address.hostname, '127.0.0.1');
      for (const host of [`localhost:${address.port}`, 'LocalHost', '[::1]', '[::1]:80'])
        assert.equal((await request(model, { headers: { host } })).status, 200, host);
      for (const host of [
        'models.example',
        'localhost.example:80',
        '127.0.0.1.example',
        'localhost:a.example',
      ]) {
        const { status, body } = await request(model, { headers: { host } });
        assert.deepEqual([status, String(body)], [403, 'Unknown host.'], host);
      }
    });

    test('it only reads, and no other site may embed what it sends', async () => {
      for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS'])
        assert.equal((await request(model, { method })).status, 405, method);
      for (const [path, caching] of [
        [model, 'no-store'],
        ['/index.html', 'no-cache'],
      ]) {
        const { status, headers, body } = await request(path, { method: 'HEAD' });
        assert.deepEqual([status, body.length], [200, 0]);
        assert.equal(headers['cache-control'], caching);
        assert.equal(headers['cross-origin-resource-policy'], 'same-origin');
        assert.equal(headers['x-content-type-options'], 'nosniff');
        assert.equal(headers['x-frame-options'], 'DENY');
        assert.equal(headers['access-control-allow-origin'], undefined);
      }
    });

    test('it serves every file of the page, with its type', async () => {
      for (const file of fs.readdirSync(SITE, { recursive: true }).filter(extname)) {
        const { headers, body } = await request(`/${file}?v=1`);
        assert.ok(body.equals(fs.readFileSync(join(SITE, file))), file);
        if (extname(file) !== '.tflite')
          assert.equal(headers['content-type'].split(';')[0], TYPES[extname(file)]);
      }
    });

    test('it serves nothing else', async () => {
      const secret = join(folder, 'secret.txt');
      const outside = [
        '/../package.json',
        '/%2e%2e/package.json',
        '/assets/../../package.json',
        '/..\\package.json',
      ];
      for (const path of [
        ...outside,
        secret,
        `/${secret}`,
        '/secret.txt',
        '/model/secret.txt',
        '/assets',
        '/%',
      ])
        assert.equal((await request(path)).status, 404, path);
    });

    test('it reads the model again for each request, and streams it', async () => {
      fs.writeFileSync(join(folder, MODEL), 'newer');
      assert.equal(String((await request(model)).body), 'newer');
      // A sparse file of 8 GB. Nobody reads the answer, and other requests go on.
      fs.truncateSync(join(folder, MODEL), 2 ** 33);
      const huge = await send(address, model);
      assert.equal(huge.headers['content-length'], String(2 ** 33));
      assert.equal((await request('/index.html')).status, 200);
      huge.destroy();
      fs.rmSync(join(folder, MODEL));
      assert.equal((await request(model)).status, 404);
    });

    test('it takes another port if the usual one is in use, and Ctrl+C stops it', async () => {
      const usual = createServer();
      // If this fails, the port is in use already.
      await once(usual.listen(8080, '127.0.0.1'), 'listening').catch(() => {});
      const { server, address } = await start(command).finally(() => usual.close());
      assert.notEqual(address.port, '8080');
      assert.match(String(await buffer(await send(address, '/'))), /<title>Fuselens/);
      server.kill('SIGINT');
      assert.deepEqual(await once(server, 'exit'), [null, 'SIGINT']);
    });

    test('a wrong call names its cause', () => {
      for (const [args, status, cause, PORT] of [
        [['missing.tflite'], 1, /no such file/],
        [['.'], 1, /folder/],
        [['/dev/null'], 1, /device/],
        [['--port', address.port], 1, /is in use/],
        [[], 1, /is in use/, address.port],
        [[], 2, /must be a number/, 'many'],
        [['--port', '65536'], 2, /must be a number/],
        [['--prot', '1'], 2, /Usage/],
        [['secret.txt', 'secret.txt'], 2, /Usage/],
      ]) {
        const env = { ...options.env, PORT };
        const result = spawnSync(command[0], [...command.slice(1), ...args], {
          cwd: folder,
          env,
          timeout: 20_000,
        });
        assert.equal(result.status, status, String(args));
        assert.match(String(result.stderr), cause);
      }
    });
  });
}

test('a command without the page says how to get one, and takes it by --page', async () => {
  const program = install('cargo');
  fs.mkdirSync(join(folder, 'dist'));
  fs.writeFileSync(join(folder, 'dist/index.html'), '<title>Another project</title>');
  for (const [args, cause] of [
    [[], /Install the wheel with pip, or give --page/],
    [['--page', 'dist'], /not the folder of the built page/],
  ]) {
    const { status, stderr } = spawnSync(program, ['view', ...args], { ...options, timeout: 20_000 });
    assert.equal(status, 1);
    assert.match(String(stderr), cause);
  }
  const { address } = await start([program, 'view', '--json', '--port', '0', '--page', SITE]);
  assert.equal((await send(address, '/offline.js', { method: 'HEAD' })).statusCode, 200);
});
