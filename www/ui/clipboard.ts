/**
 * Copies a text, and says whether the browser allowed that. Safari allows it only during the click itself, so call
 * this before any `await`, with a promise if the text is not yet known.
 */
export async function copyText(text: string | Promise<string>): Promise<boolean> {
  try {
    if (typeof text === 'string') await navigator.clipboard.writeText(text);
    // Firefox before 127 lacks `ClipboardItem`, but allows copying for some seconds after a click.
    else if (!window.ClipboardItem) await navigator.clipboard.writeText(await text);
    else {
      const blob = text.then((known) => new Blob([known], { type: 'text/plain' }));
      // A browser that refuses at once never looks at the promise.
      blob.catch(() => {});
      await navigator.clipboard.write([new ClipboardItem({ 'text/plain': blob })]);
    }
    return true;
  } catch {
    // This includes a page that is not served securely, which has no clipboard.
    return false;
  }
}
