// The oldest browsers that run the page. docs/guides/install.md says which feature sets each.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformWithOxc } from 'vite';
import { root } from './shell.js';

const OLDEST = Object.entries({ Chrome: '120', Edge: '120', Firefox: '125', Safari: '17.4' });

/** For Vite's `build.target`. */
export const BUILD_TARGET = OLDEST.map(([name, version]) => name.toLowerCase() + version);

/**
 * Puts the check for an old browser inside the page, so that it costs no request, and lets the page's policy run
 * that one script by its hash.
 * @type {import('vite').Plugin}
 */
export const browserCheck = {
  name: 'browser-check',
  async transformIndexHtml(html) {
    const file = join(root, 'www/app/browserCheck.ts');
    const names = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(
      OLDEST.map((browser) => browser.join(' ')),
    );
    const define = { OLDEST_BROWSERS: JSON.stringify(names) };
    const { code } = await transformWithOxc(readFileSync(file, 'utf8'), file, { define, sourcemap: false });
    const script = `(function () {${code.replace(/^\s*(\/\/.*|\/\*.*\*\/)?\s*/gm, '')}})()`;
    const hash = createHash('sha256').update(script).digest('base64');
    return html
      .replace("script-src 'self'", `$& 'sha256-${hash}'`)
      .replace('</noscript>', () => `</noscript>\n    <script>${script}</script>`);
  },
};
