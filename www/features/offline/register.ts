/** Lets the page open without a network from now on. Where the browser has no service workers, it needs one. */
export function keepForOffline(): void {
  addEventListener('load', () => navigator.serviceWorker?.register('offline.js').catch(() => {}));
}
