// LiteRT.js in the built site. `www/features/verify/runtime.ts` names the builds that are shipped.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './shell.js';

/**
 * Whether a file of the site is part of LiteRT.js, which most visitors never need.
 * @param {string} file
 */
export const isLiteRt = (file) => file.startsWith('assets/litert');

/**
 * Adds LiteRT.js's licence to the site. Its package has no copy, but the project's own is the same licence.
 * @type {import('vite').Plugin}
 */
export const liteRtLicense = {
  name: 'litert-license',
  generateBundle() {
    /** @param {string} path */
    const read = (path) => readFileSync(join(root, path), 'utf8');
    const { version, license } = JSON.parse(read('node_modules/@litertjs/core/package.json'));
    if (license !== 'Apache-2.0') this.error(`The licence of LiteRT.js is now ${license}.`);
    const notice = [
      `The files assets/litert* hold LiteRT.js ${version}, from the npm packages @litertjs/core and @litertjs/wasm-utils.`,
      'Copyright Google LLC. Its source, and the libraries that it links, such as XNNPACK, are named at',
      'https://github.com/google-ai-edge/LiteRT. It is used under this licence:',
    ];
    const source = `${notice.join('\n')}\n\n${read('LICENSE')}`;
    this.emitFile({ type: 'asset', fileName: 'litert-license.txt', source });
  },
};
