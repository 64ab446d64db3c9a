// Keeps the files that the editor has used, so that it opens with no connection. Documents have their own copies.

interface FetchEvent extends Event {
  request: Request;
  respondWith(response: Promise<Response>): void;
}

const CACHE = 'editor';
const SHELL = '/';

async function asset(request: Request): Promise<Response> {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(request, { ignoreVary: true });
  const response = kept ?? (await fetch(request));
  if (!kept && response.ok) await cache.put(request, response.clone());
  return response;
}

async function keepShell(response: Response): Promise<void> {
  const [text, kept] = await Promise.all([response.clone().text(), caches.match(SHELL, { ignoreVary: true })]);
  // Another release has other files.
  if (kept && (await kept.text()) !== text) await caches.delete(CACHE);
  await (await caches.open(CACHE)).put(SHELL, response);
}

async function page(request: Request): Promise<Response> {
  const response = await fetch(request).catch(() => Response.error());
  if (response.ok) await keepShell(response.clone());
  const isAway = response.type === 'error' || response.status >= 500;
  return (isAway && (await caches.match(SHELL, { ignoreVary: true }))) || response;
}

self.addEventListener('fetch', (untyped) => {
  const event = untyped as FetchEvent;
  const { origin, pathname } = new URL(event.request.url);
  if (origin !== location.origin) return;
  if (pathname.startsWith('/assets/')) event.respondWith(asset(event.request));
  else if (event.request.mode === 'navigate' && /^\/(d\/|$)/.test(pathname)) event.respondWith(page(event.request));
});

// The page says what it has loaded, since the first one does so before there is a worker.
self.addEventListener('message', ({ data }: MessageEvent<string[]>) => {
  void page(new Request(SHELL, { headers: { accept: 'text/html' }, redirect: 'manual' })).then(() =>
    Promise.all(data.map((url) => asset(new Request(url)))),
  );
});
