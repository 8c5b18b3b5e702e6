import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ensureChromium, findFirefox } from './browsers.js';
import { output, root, run } from './shell.js';
import { AS_TOOL, TOOLS, WASM_TARGET } from './toolchain.js';

const RUNNER = 'wasm-bindgen-test-runner';
/** Optimizing only the code that reads wasm makes the runner quick to install, and quick enough to run. */
const RUNNER_PROFILE = [
  'debug=0',
  'debug-assertions=false',
  'package.walrus.opt-level=1',
  'package.wasmparser.opt-level=1',
];

/** Runs the `wasm-bindgen-test` tests in Chromium and, if it is installed, in Firefox. */
export function runWasmTests() {
  ensureRunner();
  const chromium = ensureChromium();
  // Chromium refuses to start as root with its sandbox on.
  const args = ['--disable-background-networking', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  runIn({ CHROMEDRIVER: chromium.driver }, { 'goog:chromeOptions': { binary: chromium.binary, args } });

  const firefox = findFirefox();
  if (firefox) runIn({ GECKODRIVER: firefox.driver }, { 'moz:firefoxOptions': { binary: firefox.binary } });
  else console.log('Firefox or geckodriver is not installed, so the wasm tests ran in Chromium alone.');
}

/** The runner must have the same version as the `wasm-bindgen` in Cargo.lock. */
function ensureRunner() {
  const home = join(TOOLS, 'wasm-bindgen');
  process.env.PATH = join(home, 'bin') + delimiter + process.env.PATH;
  const lock = readFileSync(join(root, 'Cargo.lock'), 'utf8');
  const [, version = ''] = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(lock) ?? [];
  if (output(RUNNER, ['--version']) === `${RUNNER} ${version}`) return;
  const install = ['install', 'wasm-bindgen-cli', '--version', version, '--bin', RUNNER, '--root', home];
  const profile = RUNNER_PROFILE.flatMap((setting) => ['--config', `profile.dev.${setting}`]);
  run('cargo', [...install, '--debug', ...profile], AS_TOOL);
}

/**
 * @param {{ CHROMEDRIVER?: string, GECKODRIVER?: string }} driver
 * @param {object} capabilities WebDriver's, which is how the runner learns where the browser is.
 */
function runIn(driver, capabilities) {
  const file = join(root, 'target', 'webdriver.json');
  mkdirSync(join(root, 'target'), { recursive: true });
  writeFileSync(file, JSON.stringify(capabilities));
  run('cargo', ['test', '--lib', '--target', WASM_TARGET], {
    // The runner takes the first driver that the environment names.
    CHROMEDRIVER: undefined,
    GECKODRIVER: undefined,
    ...driver,
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: file,
    WASM_BINDGEN_TEST_TIMEOUT: '120',
  });
}
