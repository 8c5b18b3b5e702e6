// node scripts/version.js [--check [TAG]]
// Copies the version from Cargo.toml to the files that need it as a literal. With --check, it fails where one differs.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { root, stop } from './lib/shell.js';

/** In each file, the text that a version follows. */
const COPIES = {
  'Cargo.toml': /(?<=^fuselens-simd = .*version = ")[^"]+/gm,
  'Cargo.lock': /(?<=^name = "fuselens(?:-simd)?"\s+version = ")[^"]+/gm,
  'package.json': /(?<="name": "fuselens-web",\s+"version": ")[^"]+/g,
  'package-lock.json': /(?<="name": "fuselens-web",\s+"version": ")[^"]+/g,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { check: { type: 'boolean' } },
});
const read = (/** @type {string} */ file) => readFileSync(join(root, file), 'utf8');
const version =
  /^\[workspace\.package\][^[]*^version = "([^"]+)"/m.exec(read('Cargo.toml'))?.[1] ??
  stop('Cargo.toml has no version under [workspace.package].');

for (const [file, pattern] of Object.entries(COPIES)) {
  const text = read(file);
  const copies = text.match(pattern) ?? stop(`${file} has no version where scripts/version.js looks for it.`);
  if (copies.every((copy) => copy === version)) continue;
  if (values.check) stop(`${file} does not have version ${version}. Run \`node scripts/version.js\`.`);
  writeFileSync(join(root, file), text.replace(pattern, version));
}
const [tag] = positionals;
if (tag !== undefined && tag !== `v${version}`) stop(`The tag is ${tag}, but the version is ${version}.`);
