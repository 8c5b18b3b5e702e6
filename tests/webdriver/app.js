import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { By, error as errors, Key } from 'selenium-webdriver';
import { TIMEOUT_MS } from './browsers.js';

/** Runs `body` on the page at `site`, in one of `BROWSERS`. */
export async function withApp(browser, site, body) {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  const endings = [() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })];
  try {
    const driver = await browser.start(folder, (ending) => endings.unshift(ending));
    await driver.manage().window().setRect({ width: 1440, height: 1000 });
    await driver.get(site);
    await driver.executeScript(() => {
      window.faults = [];
      addEventListener('error', ({ message }) => faults.push(message));
      addEventListener('unhandledrejection', ({ reason }) => faults.push(String(reason)));
      addEventListener('securitypolicyviolation', ({ blockedURI }) => faults.push(`blocked ${blockedURI}`));
    });
    await body(new App(driver, folder));
  } finally {
    // A browser that has crashed cannot quit, and its driver and display must still be stopped.
    for (const ending of endings) await Promise.resolve().then(ending).catch(console.error);
  }
}

const named = (name) => `[normalize-space()="${name}" or @aria-label="${name}"]`;

/** The page, as a user handles it. */
class App {
  constructor(driver, folder) {
    Object.assign(this, { driver, folder });
  }

  /** Waits until an element is there and `use` succeeds on it. The page may replace or move it meanwhile. */
  async on(xpath, use = () => {}) {
    const deadline = Date.now() + TIMEOUT_MS;
    for (;;) {
      try {
        return await use(await this.driver.findElement(By.xpath(xpath)));
      } catch (error) {
        if (!(error instanceof errors.WebDriverError) || !error.name.includes('Element')) throw error;
        if (Date.now() > deadline) {
          const text = await this.driver.executeScript(
            () => `${window.faults}\n${document.body.textContent}`,
          );
          throw new Error(`${error.name} for ${xpath}. The page reads: ${text.slice(0, 2000)}`);
        }
        await this.driver.sleep(100);
      }
    }
  }

  shows(text) {
    return this.on(`//body[contains(normalize-space(), '${text}')]`);
  }

  painted(step) {
    return this.on(`/html[@data-state="drawn"][@data-step="${step}"]`);
  }

  /** Of several buttons, the last: the More menu, which is closed, repeats some. */
  click(name) {
    return this.on(`(//button[not(@disabled)]${named(name)})[last()]`, (button) => button.click());
  }

  choose(list, value) {
    const select = `//select[@aria-label="${list}" or parent::label[starts-with(normalize-space(), "${list}")]]`;
    return this.on(`${select}//option[@value="${value}" or .="${value}"]`, (option) => option.click());
  }

  type(label, text) {
    return this.on(`//input[@aria-label="${label}"] | //label${named(label)}//input`, async (field) => {
      await field.click();
      await this.driver.executeScript((field) => field.select(), field);
      await field.sendKeys(text);
      // Firefox's driver sends one call's keys in a single task, as no user can.
      await field.sendKeys(Key.ENTER);
    });
  }

  pick(files, input = '//input[@id="model-file"]') {
    for (const { name, buffer } of files) writeFileSync(join(this.folder, name), buffer);
    const paths = files.map(({ name }) => join(this.folder, name));
    return this.on(input, (element) => element.sendKeys(paths.join('\n')));
  }

  /** The bytes of a download, once it is whole. Until then, an empty file may hold its name. */
  downloaded(name) {
    const file = join(this.folder, name);
    const whole = () => existsSync(file) && readFileSync(file).length > 0 && readFileSync(file);
    return this.driver.wait(whole, TIMEOUT_MS, `${name} was not downloaded`);
  }

  /** The uncaught errors, and the breaches of the page's policy. */
  faults() {
    return this.driver.executeScript(() => window.faults);
  }
}
