// The service worker. It keeps the page's own files, and touches no other request.

declare const self: ServiceWorkerGlobalScope;
/** The build fills this in. */
declare const RELEASE: { id: string; files: string[] };

/** Several copies of the site may share an origin. */
const PREFIX = `fuselens ${self.registration.scope} `;
/** A tab that still runs the previous release may yet ask for one of its files. */
const RELEASES_KEPT = 2;
/** A host that has not sent a whole file by then counts as down. These files are a few kilobytes each. */
const TIMEOUT_MS = 2500;

self.addEventListener('install', (event) => event.waitUntil(store()));
self.addEventListener('activate', (event) => event.waitUntil(forgetOldReleases()));
self.addEventListener('fetch', (event) => {
  const { request } = event;
  const address = request.url.split(/[?#]/)[0];
  if (request.method !== 'GET' || !address.startsWith(self.registration.scope)) return;
  const file = address.slice(self.registration.scope.length) || 'index.html';
  // An asset's name changes with its content. Anything else may belong to a newer release.
  if (file.startsWith('assets/'))
    event.respondWith(caches.match(file, { ignoreVary: true }).then((kept) => kept ?? fetchAndStore(event)));
  else if (RELEASE.files.includes(file)) event.respondWith(newestOrStored(request, file));
});

async function store(): Promise<void> {
  // Caches are listed oldest first, so one from an earlier visit to this release must not be reused.
  await caches.delete(PREFIX + RELEASE.id);
  const cache = await caches.open(PREFIX + RELEASE.id);
  await cache.addAll(RELEASE.files.map((file) => new Request(file, { cache: 'no-cache' })));
  await self.skipWaiting();
}

/** For an asset that is too large to store for every visitor. It is kept once it has been used. */
async function fetchAndStore(event: FetchEvent): Promise<Response> {
  const response = await fetch(event.request);
  // Some hosts answer with a page for a file that they lack.
  if (response.ok && !response.headers.get('content-type')?.includes('html')) {
    const copy = response.clone();
    event.waitUntil(caches.open(PREFIX + RELEASE.id).then((cache) => cache.put(event.request, copy)));
  }
  return response;
}

async function forgetOldReleases(): Promise<void> {
  const releases = (await caches.keys()).filter((name) => name.startsWith(PREFIX));
  await Promise.all(releases.slice(0, -RELEASES_KEPT).map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** The host's answer, unless that is an error, breaks off or takes too long. */
async function newestOrStored(request: Request, file: string): Promise<Response> {
  const kept = await caches.match(file, { cacheName: PREFIX + RELEASE.id, ignoreVary: true });
  if (!kept) return fetch(request);
  const late = new Promise<null>((resolve) => setTimeout(resolve, TIMEOUT_MS, null));
  const newest = await Promise.race([fetchWhole(request).catch(() => null), late]);
  // Some hosts redirect `index.html`, and a browser will not show a stored redirect.
  return newest ?? new Response(kept.body, kept);
}

async function fetchWhole(request: Request): Promise<Response | null> {
  const response = await fetch(request);
  if (!response.ok && response.type !== 'opaqueredirect') return null;
  await response.clone().arrayBuffer();
  return response;
}

export {};
