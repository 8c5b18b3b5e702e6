// Starts Firefox and WebKitGTK through WebDriver. Playwright drives only its own builds of them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { WebDriver } from 'selenium-webdriver';
import firefox from 'selenium-webdriver/firefox.js';
import http from 'selenium-webdriver/http/index.js';
import { findFreePort } from 'selenium-webdriver/net/portprober.js';
import { DriverService } from 'selenium-webdriver/remote/index.js';
import { findFirefox, findWebKit } from '../../scripts/lib/browsers.js';

const LOOPBACK = '127.0.0.1';
export const TIMEOUT_MS = 30_000;

/** Firefox's driver turns off updates, telemetry and Safe Browsing. These turn off its other requests. */
const QUIET_FIREFOX = {
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disablePrefetch': true,
  'dom.push.connection.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'browser.region.update.enabled': false,
  'browser.region.network.url': '',
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
};

/**
 * Each `start` gives the driver of a browser that downloads into `folder`, and passes what must be stopped to `atEnd`.
 */
export const BROWSERS = [
  { name: 'Firefox', needs: 'Firefox or geckodriver', found: findFirefox(), start: startFirefox },
  { name: 'WebKit', needs: 'WebKitWebDriver or Xvfb', found: findWebKit(), start: startWebKit },
];

async function startFirefox(folder, atEnd) {
  const options = new firefox.Options().setBinary(this.found.binary).addArguments('-headless');
  const preferences = {
    ...QUIET_FIREFOX,
    'browser.download.folderList': 2,
    'browser.download.dir': folder,
    'browser.download.alwaysOpenPanel': false,
    // A test is over before optimizing the wasm pays.
    'javascript.options.wasm_optimizingjit': false,
  };
  for (const [name, value] of Object.entries(preferences)) options.setPreference(name, value);
  const service = new firefox.ServiceBuilder(this.found.driver)
    .setHostname(LOOPBACK)
    // Without this, a release of Firefox ignores `services.settings.server`.
    .setEnvironment({ ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' });
  const driver = await firefox.Driver.createSession(options, service.build());
  atEnd(() => driver.quit());
  return driver;
}

async function startWebKit(folder, atEnd) {
  // WebKitGTK has no headless mode. Xvfb writes the number of a free display when it is ready.
  const screen = ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1440x1000x24'];
  const xvfb = spawn(this.found.xvfb, screen, { stdio: ['ignore', 'pipe', 'ignore'] });
  atEnd(() => xvfb.kill());
  const [display] = await once(xvfb.stdout, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const port = await findFreePort(LOOPBACK);
  const service = new DriverService(this.found.driver, {
    hostname: LOOPBACK,
    port,
    args: [`--port=${port}`, `--host=${LOOPBACK}`],
    env: {
      ...process.env,
      DISPLAY: `:${Number(display)}`,
      GDK_BACKEND: 'x11',
      // It downloads into the home folder, unless the user's settings name another.
      HOME: folder,
      XDG_CONFIG_HOME: folder,
      // Without a GPU, compositing takes most of the processor time.
      WEBKIT_DISABLE_COMPOSITING_MODE: '1',
    },
  });
  atEnd(() => service.kill());
  const executor = new http.Executor(new http.HttpClient(await service.start()));
  const driver = await WebDriver.createSession(executor, { browserName: 'MiniBrowser' });
  atEnd(() => driver.quit());
  return driver;
}
