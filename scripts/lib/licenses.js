// The licences of the crates in the core and the command. Vite lists those of the page's npm packages.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { output, root, stop } from './shell.js';

/**
 * @typedef {{ id: string, name: string, version: string, license: string, source: string | null,
 *   manifest_path: string, repository: string, targets: { kind: string[] }[] }} Crate
 * @typedef {{ id: string, deps: { pkg: string, dep_kinds: { kind: string | null }[] }[] }} Node
 */

const LICENSE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)/i;

/** It covers every system, since one built page goes into the wheels of all. Equal texts are given once. */
export function crateLicenses() {
  /** @type {Map<string, { text: string, crates: string[] }>} */
  const licenses = new Map();
  for (const crate of linkedCrates()) {
    for (const text of textsOf(crate)) {
      const words = text.replace(/\s+/g, ' ');
      const license = licenses.get(words) ?? { text, crates: [] };
      license.crates.push(`${crate.name} ${crate.version} (${crate.license})`);
      licenses.set(words, license);
    }
  }
  const sections = [...licenses.values()].map(({ text, crates }) => `${crates.join('\n')}\n\n${text}`);
  const heading = "The page's core and the fuselens command hold code of these Rust crates.";
  return `${[heading, ...sections].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

/** Not those that only run during the build, or in tests. */
function linkedCrates() {
  const json = output('cargo', ['metadata', '--format-version', '1']) ?? stop('cargo metadata failed.');
  /** @type {{ packages: Crate[], resolve: { root: string, nodes: Node[] } }} */
  const { packages, resolve } = JSON.parse(json);
  const macros = packages.filter(({ targets }) => targets.some(({ kind }) => kind.includes('proc-macro')));
  const linked = new Set([resolve.root]);
  for (const id of linked) {
    for (const { pkg, dep_kinds: kinds } of resolve.nodes.find((node) => node.id === id)?.deps ?? [])
      if (kinds.some(({ kind }) => kind === null) && !macros.some(({ id }) => id === pkg)) linked.add(pkg);
  }
  return packages.filter(({ id, source }) => linked.has(id) && source !== null);
}

/**
 * Subfolders count too, since a crate may hold a C library that has a licence of its own.
 * @param {Crate} crate
 */
function textsOf(crate) {
  const texts = readdirSync(dirname(crate.manifest_path), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENSE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8').trim());
  if (texts.length > 0) return new Set(texts.sort());
  // The project's own licence is the same text.
  if (crate.license.includes('Apache-2.0')) return [readFileSync(join(root, 'LICENSE'), 'utf8').trim()];
  return [`The crate has no licence file. Its source is at ${crate.repository}`];
}
