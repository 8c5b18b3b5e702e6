// Runs every second test file in one process and one browser, since starting those takes as long as a test.
import { readdirSync } from 'node:fs';

export async function runShard(shard) {
  const files = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('.test.js'));
  for (const name of files.filter((_, index) => index % 2 === shard)) await import(`./${name}`);
}
