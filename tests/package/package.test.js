// Packs the built site, installs the package in an empty folder, and uses it as its README says.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { build, createServer, preview } from 'vite';
import { findHeadlessChromium } from '../../scripts/lib/browsers.js';
import { root } from '../../scripts/lib/shell.js';

const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
const command = join(folder, 'node_modules/.bin/fuselens-web');
const MODEL = 'modèle #1 100%.bin';
const EXAMPLE = /```js\n(.*?)```/s.exec(readFileSync(join(root, 'README.md'), 'utf8'))[1];
const node = (...args) =>
  execFileSync(process.execPath, args, { cwd: folder, encoding: 'utf8', timeout: 60_000 });
let browser;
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
  server = spawn(command, ['--port', '0', MODEL], { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  address = new URL(/http:\S+/.exec(await once(server.stdout, 'data'))[0]);
  browser = await chromium.launch({ executablePath: findHeadlessChromium() });
});

after(async () => {
  await browser?.close();
  server?.kill();
  rmSync(folder, { recursive: true });
});

test('the address that it prints opens the model, and so does the bare one', async () => {
  const page = await browser.newPage();
  for (const url of [address.href, address.origin]) {
    await page.goto(url);
    await page.locator(':root[data-state=drawn]').waitFor();
    assert.equal(await page.getByRole('heading', { level: 1 }).textContent(), MODEL);
  }
  await page.close();
});

test("the README's example gives the same in Node, in a page built by Vite, and in Vite's dev mode", async () => {
  mkdirSync(join(folder, 'public'));
  for (const place of ['.', 'public'])
    copyFileSync(join(folder, MODEL), join(folder, place, 'classifier.tflite'));
  const results =
    'JSON.stringify([whole, steps, [...outputs[0].values], [...new Uint8Array(await file.arrayBuffer())]])';
  writeFileSync(join(folder, 'example.mjs'), `${EXAMPLE}console.log(${results});`);
  writeFileSync(join(folder, 'index.html'), '<script type="module" src="example.mjs"></script>');

  const inNode = JSON.parse(node('example.mjs').trim().split('\n').at(-1));
  const [whole, steps, scores, saved] = inNode;
  assert.ok(whole && steps.length > 0 && steps.every(({ check }) => check !== 'unchecked'));
  assert.ok(Math.abs(scores.reduce((sum, score) => sum + score) - 1) < 1e-5, 'a softmax sums to 1');
  assert.match(String.fromCharCode(...saved), /^....TFL3.*pixels/s);

  const project = { root: folder, logLevel: 'warn' };
  await build(project);
  for (const start of [preview, async (config) => (await createServer(config)).listen()]) {
    const [vite, page] = [await start(project), await browser.newPage()];
    try {
      const printed = new Promise((resolve, reject) => {
        page
          .on('pageerror', reject)
          .on('console', (line) => line.text().startsWith('[true') && resolve(line.text()));
        setTimeout(reject, 60_000, new Error('the example printed nothing')).unref();
      });
      await page.goto(vite.resolvedUrls.local[0]);
      assert.deepEqual(JSON.parse(await printed), inNode);
    } finally {
      await page.close();
      await vite.close();
    }
  }
});

test('Node exits though a model is left open', () => {
  const script = `import { open } from 'fuselens-web'; console.log((await (await open(process.argv[1])).inspect()).format)`;
  assert.equal(node('--input-type=module', '--eval', script, MODEL), 'tflite\n');
});

test("the types suit a strict consumer, with a browser's types or with Node's", () => {
  const wrong = ["model.fit('npu');", 'steps[0]?.key;', 'const sure: boolean = whole;'];
  writeFileSync(
    join(folder, 'typed.mts'),
    EXAMPLE + wrong.map((line) => `// @ts-expect-error\n${line}\n`).join(''),
  );
  const tsc = [
    join(root, 'node_modules/typescript/bin/tsc'),
    'typed.mts',
    '--strict',
    '--noEmit',
    '--module',
    'nodenext',
  ];
  node(...tsc, '--lib', 'es2022,dom');
  node(...tsc, '--lib', 'es2022', '--types', 'node', '--typeRoots', join(root, 'node_modules/@types'));
});
