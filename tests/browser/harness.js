// Gives each test a fresh tab of the built page. Run `npm run build` first.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { SITE, withTab } from './tabs.js';

export { assemble, command, sample, shell } from './native.js';

/** A test that also fails on an uncaught exception, a request that leaves the site, or a breach of its policy. */
export function pageTest(name, body, { breaksPolicy, ...options } = {}) {
  test(name, (t) =>
    withTab(options, async (page) => {
      const app = new App(page, SITE);
      const faults = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => {
        if (!breaksPolicy && message.text().includes('Content Security Policy')) faults.push(message.text());
      });
      page.context().on('request', (request) => {
        const url = request.url();
        if (/^https?:/.test(url) && !app.sites.some((site) => url.startsWith(site))) faults.push(url);
      });
      const failedRequests = [];
      page.on('requestfailed', (request) =>
        failedRequests.push(`${request.url()} ${request.failure().errorText}`),
      );
      try {
        await page.goto(app.sites[0]);
        await body(app, page);
      } catch (error) {
        // A timeout alone does not say what happened instead.
        const text = await page.innerText('body', { timeout: 2000 }).catch(() => 'The page does not answer.');
        t.diagnostic(JSON.stringify({ faults, failedRequests, text: text.slice(0, 2000) }));
        throw error;
      }
      assert.deepEqual(faults, []);
    }),
  );
}

/** The page, as a user handles it. */
class App {
  constructor(page, site) {
    this.page = page;
    this.sites = [site];
    this.details = page.getByRole('complementary', { name: 'Details' });
    this.sidebar = page.getByRole('complementary', { name: 'Passes and steps' });
  }

  /** Lets the page ask another server, which the test has set up. */
  allow(site) {
    this.sites.push(site);
  }

  state(name) {
    return this.page.locator(`:root[data-state=${name}]`).waitFor();
  }

  painted(step) {
    return this.page.locator(`:root[data-state=drawn][data-step="${step}"]`).waitFor();
  }

  shows(text, within = this.page) {
    return within.getByText(text).first().waitFor();
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  rows(list) {
    const [listbox, grid] = ['listbox', 'grid'].map((role) => this.page.getByRole(role, { name: list }));
    return listbox.getByRole('option').or(grid.getByRole('row'));
  }

  operators() {
    return this.page.getByTestId('operators').textContent();
  }

  /** A drop-down list, such as Target or Device. */
  field(name) {
    return this.page.getByRole('combobox', { name, exact: true });
  }

  section(name) {
    return this.details.getByRole('region', { name, exact: true });
  }

  /** Clicks a link in the details. */
  follow(name) {
    return this.details.getByRole('button', { name }).click();
  }

  async openPassList() {
    const fold = this.sidebar.locator('.fold:not([open])').getByRole('heading', { name: 'Passes' });
    if ((await fold.count()) > 0) await fold.click();
    await this.button('None').waitFor();
  }

  /** Unfolds the list of passes, and each kind in it. */
  async unfoldPasses() {
    await this.openPassList();
    const folded = this.sidebar.locator('.pass-kind:not([open]) > summary');
    while ((await folded.count()) > 0) await folded.first().click();
  }

  pass(name) {
    return this.sidebar.getByRole('checkbox', { name, exact: true });
  }

  /** Leaves only these passes ticked, so that a test's steps do not depend on the rest of the catalog. */
  async tickOnly(...names) {
    await this.unfoldPasses();
    await this.button('None').click();
    for (const name of names) await this.pass(name).check();
    await this.page.getByRole('heading', { name: 'Passes' }).click();
  }

  /** Waits until there are this many steps, and no more are to come. */
  settles(count) {
    return this.shows(new RegExp(`^Step \\d+ of ${count}$`));
  }

  async resize(input, shape, within = this.sidebar) {
    const field = within.getByLabel(`Shape of ${input}`);
    await field.fill(shape);
    await field.press('Enter');
  }

  pick(...files) {
    const typed = files.map((file) => ({ ...file, mimeType: 'application/octet-stream' }));
    return this.page.setInputFiles('#model-file', typed);
  }

  async drop({ name, buffer }) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      [name, [...buffer]],
    );
    await this.page.dispatchEvent('header', 'dragenter', { dataTransfer });
    await this.shows('Drop to open');
    await this.page.dispatchEvent('header', 'drop', { dataTransfer });
  }

  async open(file) {
    await this.pick(file);
    await this.painted(0);
  }

  /** Waits until every step has been found, and gives their number. */
  async stepCount() {
    const text = await this.page.getByText(/^Step [\d,]+ of [\d,]+$/).textContent();
    return Number(text.split(' ').at(-1).replaceAll(',', ''));
  }

  async save() {
    const [download] = await Promise.all([
      this.page.waitForEvent('download'),
      this.button('Save model').click(),
    ]);
    return { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
  }

  /** The message of the failed state. */
  async failure() {
    await this.state('failed');
    return this.page.getByRole('alert').textContent();
  }
}
