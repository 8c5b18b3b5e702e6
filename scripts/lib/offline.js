import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { isLiteRt } from './litert.js';
import { root } from './shell.js';

/** Adds the service worker to the built site. It lists the files to store at once, so each release changes it. */
export async function buildServiceWorker() {
  const site = join(root, 'dist');
  const files = readdirSync(site, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(site, join(entry.parentPath, entry.name)).replaceAll(sep, '/'))
    .filter((file) => !isLiteRt(file) && !file.endsWith('-licenses.txt'))
    .sort();
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(join(site, file)));
  const { build } = await import('vite');
  await build({
    root,
    configFile: false,
    publicDir: false,
    logLevel: 'warn',
    define: { RELEASE: JSON.stringify({ id: hash.digest('hex').slice(0, 12), files }) },
    build: {
      emptyOutDir: false,
      lib: {
        entry: 'www/features/offline/worker.ts',
        name: 'offline',
        formats: ['iife'],
        fileName: () => 'offline.js',
      },
    },
  });
}
