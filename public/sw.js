// @ts-check
// Keeps the app itself on the device, and shows notifications. Boards, edits and decisions live in IndexedDB, which
// this file never touches, so a new release cannot lose them.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const CACHE = "tandem-__BUILD__";
const ICON = "/icon-192.png";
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
  const { title, body, path, tag, question, options = [] } = event.data?.json() ?? { title: "Tandem" };
  const offered = /** @type {{ text: string, url: string }[]} */ (options);
  // A browser has room for two buttons or none, so the text lists every option.
  const lines = [question ?? body, ...offered.map(({ text }) => `• ${text}`)];
  const actions = offered.map(({ text, url }) => ({ action: url, title: text }));
  const shown = { body: lines.join("\n"), tag, icon: ICON, actions, data: path };
  event.waitUntil(worker.registration.showNotification(title, shown));
});

worker.addEventListener("notificationclick", (event) => {
  const { action, notification } = event;
  notification.close();
  event.waitUntil(action ? answer(action, notification) : show(new URL(notification.data ?? "/", location.origin)));
});

/**
 * A notification is gone once it is tapped, so an answer that did not arrive leaves another.
 * @param {string} url
 * @param {Notification} notification
 */
async function answer(url, { data }) {
  const response = await fetch(url, { method: "POST" }).catch(() => undefined);
  if (response?.ok) return;
  const refusal = await response?.json().catch(() => undefined);
  const body = refusal?.message ?? "Tandem could not be reached. Tap to answer on the board.";
  await worker.registration.showNotification("Your answer was not taken", { body, icon: ICON, data });
}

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
