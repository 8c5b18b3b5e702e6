// npm runs this before it packs, and when it installs the package from git. Both need the built page.
import { resolve, sep } from 'node:path';
import { root } from './lib/shell.js';
import { buildSite } from './lib/site.js';

// It also runs after any install inside the checkout, which should not take minutes.
const { npm_command: command, INIT_CWD: calledIn = root } = process.env;
const isInCheckout = (resolve(calledIn) + sep).startsWith(root);
// A clone that npm made is built once, and an incremental build only pays from the second time on.
if (!isInCheckout) process.env.CARGO_INCREMENTAL ??= '0';
if (command === 'pack' || command === 'publish' || !isInCheckout) await buildSite();
