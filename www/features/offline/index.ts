import { register } from '../registry';

/** Storing the site takes the network and a processor, which a first visit needs for its first picture. */
const DELAY_MS = 2000;

register({
  // The service worker lets the page open without a network. A browser that refuses it still runs the page.
  start: () => setTimeout(() => navigator.serviceWorker?.register('offline.js').catch(() => {}), DELAY_MS),
});
