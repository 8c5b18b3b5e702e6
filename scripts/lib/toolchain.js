// Runs before `node_modules` exists, so it imports nothing from there.
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { attempt, output, root, run, stop } from './shell.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';
/** Compiled tools are kept outside the checkout, so that another clone need not compile them again. */
export const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fuselens');
/** A tool is built in its own folder and by plain rustc, whatever `.ci/run` has set for the project. */
export const AS_TOOL = { CARGO_BUILD_BUILD_DIR: undefined, RUSTC_WORKSPACE_WRAPPER: undefined };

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

/** Installs the npm packages, unless they are as new as the lock file. */
export function ensurePackages() {
  const modified = (/** @type {string} */ path) =>
    statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified('node_modules/.package-lock.json') >= modified('package-lock.json')) return;
  const npm = process.env.npm_execpath;
  if (!npm) stop('Run this through npm, as in `npm start`.');
  run(process.execPath, [npm, 'ci', '--include=dev', '--global=false', '--no-audit', '--no-fund']);
}

/** Installs what Rust needs beyond rustup: a compiler, a linker and the wasm target. */
export function ensureRust() {
  // A new rustup may not be on PATH until the next login.
  process.env.PATH += delimiter + join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'bin');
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
