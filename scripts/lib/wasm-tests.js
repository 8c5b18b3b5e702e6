import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureChromium, findFirefox } from './browsers.js';
import { root, run } from './shell.js';

/** Runs the `wasm-bindgen-test` tests in Chromium and, if it is installed, in Firefox. */
export function runWasmTests() {
  const chromium = ensureChromium();
  // Chromium refuses to start as root with its sandbox on.
  const args = ['--disable-background-networking', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  runIn('--chrome', '--chromedriver', chromium.driver, {
    'goog:chromeOptions': { binary: chromium.binary, args },
  });

  const firefox = findFirefox();
  if (firefox)
    runIn('--firefox', '--geckodriver', firefox.driver, { 'moz:firefoxOptions': { binary: firefox.binary } });
  else console.log('Firefox is not installed, so the wasm tests ran in Chromium alone.');
}

/**
 * @param {string} browser
 * @param {string} driverFlag
 * @param {string | undefined} driver
 * @param {object} capabilities WebDriver's, which is how the runner learns where the browser is.
 */
function runIn(browser, driverFlag, driver, capabilities) {
  const file = join(root, 'target', 'webdriver.json');
  mkdirSync(join(root, 'target'), { recursive: true });
  writeFileSync(file, JSON.stringify(capabilities));
  const where = ['--headless', browser, ...(driver ? [driverFlag, driver] : [])];
  run('wasm-pack', ['test', ...where, '--lib', '--no-default-features'], {
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: file,
    WASM_BINDGEN_TEST_TIMEOUT: '120',
  });
}
