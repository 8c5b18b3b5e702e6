// Makes models, and runs the command, to compare the page with.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { root } from '../../scripts/lib/shell.js';

/** The folder in which `npm test` builds the native programs. */
const NATIVE = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', 'debug');

export function sample(name) {
  return { name: `${name}.tflite`, buffer: readFileSync(join(root, 'dist/samples', `${name}.tflite`)) };
}

/** A model file, from the text notation. */
export function assemble(notation) {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  try {
    writeFileSync(join(folder, 'model.graph'), notation);
    execFileSync(join(NATIVE, 'examples/assemble'), [join(folder, 'model.graph'), folder]);
    return { name: 'model.tflite', buffer: readFileSync(join(folder, 'model.tflite')) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs the native command in a scratch folder that holds `file`. Gives what it said, and wrote to `out`. */
export function command(file, ...args) {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  try {
    writeFileSync(join(folder, file.name), file.buffer);
    const { stdout, stderr } = spawnSync(join(NATIVE, 'fuselens'), args, { cwd: folder, encoding: 'utf8' });
    return { stdout, stderr, out: existsSync(join(folder, 'out')) && readFileSync(join(folder, 'out')) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs a line in a shell, with the native command on its path, beside `files`. Gives the file called `result`. */
export function shell(line, files, result) {
  const folder = mkdtempSync(join(tmpdir(), 'fuselens-'));
  try {
    for (const { name, buffer } of files) writeFileSync(join(folder, name), buffer);
    const env = { ...process.env, PATH: NATIVE + delimiter + process.env.PATH };
    execFileSync('sh', ['-c', line], { cwd: folder, env, stdio: 'pipe' });
    return readFileSync(join(folder, result));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
