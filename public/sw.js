// @ts-check
// Keeps the app itself on the device, and shows notifications. Boards, edits and decisions live in IndexedDB, which
// this file never touches, so a new release cannot lose them.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const CACHE = "tandem-__BUILD__";
const SHELL = ["/", "/boot.js", "/app.js", "/app_bg.wasm", "/app.css", "/icon.svg", "/manifest.webmanifest"];

// A release is cached whole or not at all: its script and its WASM only work together.
worker.addEventListener("install", (event) => {
  const requests = SHELL.map((path) => new Request(path, { cache: "no-cache" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)).then(() => worker.skipWaiting()));
});

worker.addEventListener("activate", (event) => {
  event.waitUntil(dropOtherReleases().then(() => worker.clients.claim()));
});

// A page that was loading during the claim above asks for its own.
worker.addEventListener("message", (event) => {
  if (event.data === "claim") event.waitUntil(worker.clients.claim());
});

worker.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== "GET" || origin !== location.origin) return;
  const isScreen = event.request.mode === "navigate" && !/^\/(api|git|mcp)(\/|$)/.test(pathname);
  const path = SHELL.includes(pathname) ? pathname : isScreen && "/";
  if (path) event.respondWith(caches.match(path, { cacheName: CACHE }).then((kept) => kept ?? fetch(event.request)));
});

worker.addEventListener("push", (event) => {
  const { title, body, path, tag } = event.data?.json() ?? { title: "Tandem" };
  event.waitUntil(worker.registration.showNotification(title, { body, tag, icon: "/icon-192.png", data: path }));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(new URL(event.notification.data ?? "/", location.origin)));
});

async function dropOtherReleases() {
  const others = (await caches.keys()).filter((name) => name.startsWith("tandem-") && name !== CACHE);
  await Promise.all(others.map((name) => caches.delete(name)));
}

/** @param {URL} url */
async function show(url) {
  if (url.origin !== location.origin) return;
  const [open] = await worker.clients.matchAll({ type: "window" });
  if (open) await (await open.focus()).navigate(url);
  else await worker.clients.openWindow(url);
}
