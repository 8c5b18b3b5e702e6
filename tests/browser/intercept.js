import assert from 'node:assert/strict';

/** Makes the worker run `code` in place of a call of one of the core's methods. `call` does the real one. */
export async function intercept(page, method, code) {
  await page.context().route('**/worker-*.js', async (route) => {
    const source = await (await route.fetch()).text();
    const calls = new RegExp(`[\\w$]+\\.${method}\\([\\w$]*\\)`, 'g');
    const body = source.replace(calls, (call) => `((call) => { ${code} })(() => ${call})`);
    assert.notEqual(body, source);
    await route.fulfill({ body, contentType: 'text/javascript' });
  });
  await page.reload();
}

/** Makes each call of a method take a while. Gives the function that brings back the usual speed. */
export async function slowDown(page, method) {
  const wait = 'for (const end = Date.now() + 200; !self.isFast && Date.now() < end; );';
  await intercept(page, method, `${wait} return call();`);
  return () => page.workers()[0].evaluate('self.isFast = true');
}
