import { defineConfig } from 'vite';
import { liteRtLicense } from './scripts/lib/litert.js';
import { buildServiceWorker } from './scripts/lib/offline.js';
import { BUILD_TARGET, browserCheck } from './scripts/lib/oldest-browsers.js';

export default defineConfig({
  // Relative addresses, so that the site works from any path.
  base: './',
  // The samples, which the build assembles.
  publicDir: 'target/public',
  // A missing file is a 404, not the page again.
  appType: 'mpa',
  plugins: [
    browserCheck,
    liteRtLicense,
    { name: 'offline', apply: 'build', writeBundle: buildServiceWorker },
  ],
  worker: { format: 'es' },
  build: {
    target: BUILD_TARGET,
    assetsInlineLimit: 0,
    license: { fileName: 'npm-licenses.txt' },
    modulePreload: { polyfill: false },
    // Compressing LiteRT.js, only to print its size, takes seconds.
    reportCompressedSize: false,
  },
});
