// Runs every test file in one process, so that they share the browsers.
import { readdirSync } from 'node:fs';
import { describe } from 'node:test';
// Imported outside the suite, so that the browsers close after it.
import './tabs.js';

// A test often waits for a frame or a timer, so it takes three to keep two processors busy.
describe('the page', { concurrency: 3 }, async () => {
  const files = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.test.js'));
  for (const name of files) await import(`./${name}`);
});
