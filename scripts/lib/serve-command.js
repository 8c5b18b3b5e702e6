import { accessSync, constants, statSync } from 'node:fs';
import { parseArgs } from 'node:util';

const USUAL_PORT = 8080;
const USAGE = `Usage: fuselens-web [--port N] [MODEL]

Serves the Fuselens page to this computer, with MODEL open. Without --port, it takes
${USUAL_PORT}, or any free port if that is in use.`;

/**
 * Checks the arguments at once, and gives the function that serves.
 * @param {string[]} args
 */
export function prepareToServe(args) {
  const { values, positionals } = parse(args);
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const [model, ...extra] = positionals;
  if (extra.length > 0) fail(2, `It serves one model, but was given ${positionals.length}.\n\n${USAGE}`);
  const port = values.port ?? process.env.PORT;
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65536))
    fail(2, `The port must be a number from 0 to 65535, not "${port}".`);
  if (model !== undefined) checkReadable(model);

  return async () => {
    // Not at the top, since `npm start` installs its packages in between.
    const { serve } = await import('./server.js');
    const address = await serve({ port: Number(port ?? USUAL_PORT), model }).catch((error) => {
      if (port === undefined) return serve({ port: 0, model });
      return fail(
        1,
        `Port ${port} ${error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error.code})`}.`,
      );
    });
    console.log(`Fuselens is at ${address} (Ctrl+C stops it)`);
  };
}

/** @param {string[]} args */
function parse(args) {
  try {
    return parseArgs({
      args,
      allowPositionals: true,
      options: { port: { type: 'string' }, help: { type: 'boolean', short: 'h' } },
    });
  } catch (error) {
    return fail(2, `${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/** @param {string} model */
function checkReadable(model) {
  try {
    accessSync(model, constants.R_OK);
  } catch (error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    fail(1, `${model}: ${code === 'ENOENT' ? 'There is no such file.' : `It cannot be read (${code}).`}`);
  }
  if (statSync(model).isDirectory()) fail(1, `${model}: This is a folder, not a model file.`);
  if (!statSync(model).isFile()) fail(1, `${model}: This is a pipe or a device, not a model file.`);
}

/**
 * @param {number} status
 * @param {string} message
 * @returns {never}
 */
function fail(status, message) {
  console.error(`error: ${message}`);
  process.exit(status);
}
