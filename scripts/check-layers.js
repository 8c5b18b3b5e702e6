// node scripts/check-layers.js [SRC]
// Checks that each Rust module uses only those before it in `LAYERS`. Test code is exempt.
// `biome.json` holds the same rule for the folders of `www/`.
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { root } from './lib/shell.js';

const LAYERS = [
  'error',
  'data',
  'schema',
  'graph',
  'format',
  'tensor',
  'infer',
  'ops',
  'exec',
  'devices',
  'passes',
  'feed',
  'edit',
  'analysis',
  'view',
  'assemble',
  'api',
  'fuzzing',
];
/** These use `api` and nothing else. */
const SHELLS = ['cli', 'web'];
const MODULES = [...LAYERS, ...SHELLS];

const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const TEST_ONLY = /#\[cfg\((?:all\()?test\b/g;

/** @param {string} text Only its line ends are kept, so that later lines keep their numbers. */
const blank = (text) => text.replace(/[^\n]/g, ' ');

/**
 * The item that starts at `start`: up to a semicolon, or to the brace that closes it.
 * @param {string} code
 * @param {number} start
 */
function itemAt(code, start) {
  let depth = 0;
  for (const { 0: sign, index } of code.slice(start).matchAll(/[{}[\]();]/g)) {
    if (sign !== ';') depth += '{[('.includes(sign) ? 1 : -1;
    if (depth <= 0 && ';}'.includes(sign)) return code.slice(start, start + index + 1);
  }
  return code.slice(start);
}

/**
 * A file's code without its comments, literals and test items, and the modules that it declares for tests.
 * @param {string} source
 */
function withoutTests(source) {
  let code = source.replace(COMMENT_OR_LITERAL, blank);
  const testModules = [];
  for (const { index } of code.matchAll(TEST_ONLY)) {
    // An attribute inside an earlier test item is blank by now.
    if (code[index] !== '#') continue;
    const item = itemAt(code, index);
    testModules.push(...(/\bmod (\w+);$/.exec(item)?.slice(1) ?? []));
    code = code.slice(0, index) + blank(item) + code.slice(index + item.length);
  }
  return { code, testModules };
}

/**
 * The names that a file takes from the crate's root, by `crate::` or by `super::` as often as its module is deep.
 * @param {string} code
 * @param {number} depth
 */
function* rootNames(code, depth) {
  const inlineModules = [...code.matchAll(/\bmod \w+ \{/g)].map(({ index }) => [
    index,
    index + itemAt(code, index).length,
  ]);
  for (const { 0: path, 1: start, 2: name, index } of code.matchAll(/\b(crate::|(?:super::)+)(\w+|\*|\{)/g)) {
    const nesting = inlineModules.filter(([from, to]) => from < index && index < to).length;
    if (start !== 'crate::' && start !== 'super::'.repeat(depth + nesting)) continue;
    const line = code.slice(0, index).split('\n').length;
    if (name !== '{') yield { name, line };
    else {
      let group = itemAt(code, index + path.length - 1).slice(1, -1);
      while (group.includes('{')) group = group.replace(/\{[^{}]*\}/g, '');
      for (const [, name] of group.matchAll(/(?:^|,)\s*(\w+)/g)) yield { name, line };
    }
  }
}

const src = process.argv[2] ?? join(root, 'src');
const files = readdirSync(src, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.rs') && !['lib.rs', 'main.rs'].includes(file))
  // It is a crate of its own, so Cargo keeps it apart.
  .filter((file) => !file.startsWith(`simd${sep}`))
  .map((file) => {
    const module = file.replaceAll(sep, '::').replace(/(::mod)?\.rs$/, '');
    return { file, module, ...withoutTests(readFileSync(join(src, file), 'utf8')) };
  });
const exempt = files.flatMap(({ module, testModules }) => testModules.map((name) => `${module}::${name}::`));

const faults = [];
for (const { file, module, code } of files) {
  if (exempt.some((prefix) => `${module}::`.startsWith(prefix))) continue;
  const [layer, ...inner] = module.split('::');
  if (!MODULES.includes(layer)) {
    faults.push(`src/${file}: \`${layer}\` has no place in LAYERS, in scripts/check-layers.js`);
    continue;
  }
  const allowed = SHELLS.includes(layer) ? ['api', layer] : LAYERS.slice(0, LAYERS.indexOf(layer) + 1);
  for (const { name, line } of rootNames(code, 1 + inner.length)) {
    // Whatever else the root has is a re-export, and so part of the public API.
    const used = MODULES.includes(name) ? name : 'api';
    if (!allowed.includes(used))
      faults.push(`src/${file}:${line}: \`${layer}\` may not use \`crate::${name}\``);
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
