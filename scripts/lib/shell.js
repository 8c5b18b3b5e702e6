import { spawn, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Ends the script with a message for whoever ran it.
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/**
 * Runs a command in the project's folder with its output shown, and says whether it succeeded.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] Added to the environment.
 */
export function attempt(command, args, env = {}) {
  console.log(`$ ${[command, ...args].join(' ')}`);
  return (
    spawnSync(command, args, { cwd: root, stdio: 'inherit', env: { ...process.env, ...env } }).status === 0
  );
}

/**
 * Like `attempt`, but a failure ends the script.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(command, args, env) {
  if (!attempt(command, args, env)) stop(`${command} ${args[0]} failed.`);
}

/**
 * Starts a command that nobody waits for or hears from. It ends with the script at the latest.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function runInBackground(command, args, env = {}) {
  console.log(`$ ${[command, ...args].join(' ')} &`);
  const child = spawn(command, args, { cwd: root, stdio: 'ignore', env: { ...process.env, ...env } });
  child.unref();
  process.on('exit', () => child.kill());
}

/**
 * What a command prints, or null if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function output(command, args) {
  const { status, stdout } = spawnSync(command, args, { cwd: root, encoding: 'utf8', maxBuffer: Infinity });
  return status === 0 ? stdout.trim() : null;
}
