import type { Page, Worker } from "@playwright/test";
import { installed } from "./devices.ts";

interface Watched {
  worker: Worker;
  /** What the browser has taken so far. */
  shown: () => Promise<NotificationOptions[]>;
}

/** Listing notifications while one is being shown makes Chromium drop it, so a test waits for `shown` first. */
export async function watchNotifications(page: Page): Promise<Watched> {
  await installed(page);
  const worker = page.context().serviceWorkers()[0] ?? (await page.context().waitForEvent("serviceworker"));
  await worker.evaluate(`{
    const show = registration.showNotification.bind(registration);
    self.taken = [];
    registration.showNotification = (title, options) => show(title, options).then(() => void taken.push(options));
  }`);
  return { worker, shown: () => worker.evaluate<NotificationOptions[]>("taken") };
}
