import { register } from '../registry';

register({
  // The service worker lets the page open without a network. A browser that refuses it still runs the page.
  start: () =>
    addEventListener('load', () => navigator.serviceWorker?.register('offline.js').catch(() => {})),
});
