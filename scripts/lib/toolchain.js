// Runs before `node_modules` exists, so it imports nothing from there.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { attempt, output, root, run, stop } from './shell.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';
/** The first release that takes `--profile`. */
const WASM_PACK_MINOR = 14;

/** Installs whatever a build needs beyond Node and rustup. */
export function ensureToolchain() {
  // wasm-pack takes `wasm-opt` from the first of these. A new rustup may not be on PATH until the next login.
  const cargoBin = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'bin');
  process.env.PATH = [join(root, 'node_modules', '.bin'), process.env.PATH, cargoBin].join(delimiter);
  ensurePackages();
  ensureRust();
  ensureWasmPack();
}

/**
 * Installs Debian packages as root, and otherwise prints the line to run.
 * @param {string} what
 * @param {{ apt: string[], macos: string, other: string }} ways
 */
export function installFromSystem(what, { apt, macos, other }) {
  const hasApt = output('apt-get', ['--version']) !== null;
  if (hasApt && process.getuid?.() === 0) {
    attempt('apt-get', ['update']);
    return run('apt-get', ['install', '-y', ...apt], { DEBIAN_FRONTEND: 'noninteractive' });
  }
  if (hasApt)
    stop(`${what} is missing. Install it, then try again:\n\n    sudo apt-get install ${apt.join(' ')}`);
  if (process.platform === 'darwin') stop(`${what} is missing. Install it, then try again:\n\n    ${macos}`);
  stop(`${what} is missing. ${other}`);
}

function ensurePackages() {
  const modified = (/** @type {string} */ path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  const npm = process.env.npm_execpath;
  if (!npm) stop('Run this through npm, as in `npm start`.');
  run(process.execPath, [npm, 'ci', '--include=dev', '--global=false', '--no-audit', '--no-fund']);
}

function ensureRust() {
  if (output('cargo', ['--version']) === null) {
    if (output('rustup', ['--version']) === null) stop('Rust is missing. Install it from https://rustup.rs');
    run('rustup', ['toolchain', 'install', 'stable', '--profile', 'minimal']);
    process.env.RUSTUP_TOOLCHAIN = 'stable';
  }
  if (process.platform !== 'win32' && output('cc', ['--version']) === null) {
    installFromSystem('The C toolchain that Rust links with', {
      apt: ['build-essential'],
      macos: 'xcode-select --install',
      other: "Install your system's gcc package, then try again.",
    });
  }
  const libraries = output('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET]);
  if (!libraries || !existsSync(libraries)) run('rustup', ['target', 'add', WASM_TARGET]);
}

/** wasm-pack in turn installs the `wasm-bindgen` command that matches Cargo.lock, outside the checkout. */
function ensureWasmPack() {
  const [major = 0, minor = 0] = output('wasm-pack', ['--version'])?.match(/\d+/g)?.map(Number) ?? [];
  if (major > 0 || minor >= WASM_PACK_MINOR) return;
  console.log('Installing wasm-pack. This takes a few minutes, once.');
  run('cargo', ['install', 'wasm-pack', '--locked']);
}
