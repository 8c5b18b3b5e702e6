import { register } from '../registry';

/** Caching the site is delayed, since it would compete with a first visit's first picture. */
const DELAY_MS = 2000;

register({
  // The service worker lets the page open without a network. A browser that refuses it still runs the page.
  start: () => setTimeout(() => navigator.serviceWorker?.register('offline.js').catch(() => {}), DELAY_MS),
});
