#!/usr/bin/env node
// fuselens-web [--port N] [MODEL]
import { prepareToServe } from './lib/serve-command.js';

await prepareToServe(process.argv.slice(2))();
