// Packs the built site, installs the package in an empty folder, and uses it as its README says.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
  server = spawn(command, ['--port', '0', MODEL], { cwd: folder, stdio: ['ignore', 'pipe', 'inherit'] });
  address = new URL(/http:\S+/.exec(await once(server.stdout, 'data'))[0]);
});

after(() => {
  server?.kill();
  rmSync(folder, { recursive: true });
});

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
