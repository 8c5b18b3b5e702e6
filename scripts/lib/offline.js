import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { root } from './shell.js';

/** Adds the service worker to the built site. It lists the site's files, so each release changes it. */
export async function buildServiceWorker() {
  const site = join(root, 'dist');
  const paths = readdirSync(site, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
  const hash = createHash('sha256');
  for (const path of paths) hash.update(readFileSync(path));
  const files = paths.map((path) => relative(site, path).replaceAll(sep, '/'));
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
