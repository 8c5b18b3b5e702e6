import { existsSync } from 'node:fs';
import which from 'which';
import { installFromSystem } from './toolchain.js';

const CHROMIUM = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const CHROMIUM_APPS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
];

/**
 * The first of the commands that is on PATH, or else the first of the files that exists.
 * @param {string[]} commands
 * @param {string[]} [files]
 */
function find(commands, files = []) {
  return (
    commands.map((command) => which.sync(command, { nothrow: true })).find(Boolean) ?? files.find(existsSync)
  );
}

/** The system's Chromium or Chrome, or the one that CHROMIUM names. */
export function findChromium() {
  return process.env.CHROMIUM ?? find(CHROMIUM, CHROMIUM_APPS);
}

/** Chromium without its own windows and menus, if that is installed: a tab then costs a third of the time. */
export function findHeadlessChromium() {
  return process.env.CHROMIUM ?? find(['chromium-headless-shell', 'chrome-headless-shell']) ?? findChromium();
}

/** Chromium and its driver, installed if they are missing. */
export function ensureChromium() {
  const findDriver = () => process.env.CHROMEDRIVER ?? find(['chromedriver']);
  if (!findChromium() || !findDriver()) {
    installFromSystem('Chromium or its driver', {
      apt: ['chromium', 'chromium-driver'],
      macos: 'brew install --cask google-chrome chromedriver',
      other: 'Put Chromium and chromedriver on PATH, or name them in CHROMIUM and CHROMEDRIVER.',
    });
  }
  return { binary: findChromium(), driver: findDriver() };
}

/** Firefox and its driver, or null if either is missing. */
export function findFirefox() {
  const binary = find(['firefox', 'firefox-esr'], ['/Applications/Firefox.app/Contents/MacOS/firefox']);
  const driver = process.env.GECKODRIVER ?? find(['geckodriver']);
  return binary && driver ? { binary, driver } : null;
}

/** WebKitGTK's driver, which knows where its browser is, and the display server for it. Null if either is missing. */
export function findWebKit() {
  const [driver, xvfb] = [process.env.WEBKITDRIVER ?? find(['WebKitWebDriver']), find(['Xvfb'])];
  return driver && xvfb ? { driver, xvfb } : null;
}
