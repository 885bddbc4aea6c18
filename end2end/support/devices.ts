import type { Locator, Page } from "@playwright/test";
import { button } from "./board.ts";
import { test as base, expect, type Site } from "./fixtures.ts";
import { Proxy } from "./proxy.ts";
import { Receiver } from "./receiver.ts";

interface Fixtures {
  tunnel: Proxy;
  receiver: Receiver;
  /** Another browser, signed out. An uncaught error in it fails the test. */
  device: Page;
  /** That browser, signed in through `tunnel` and with the app installed. */
  traveller: Page;
}

export const test = base.extend<Fixtures>({
  tunnel: async ({ site }, use) => {
    const tunnel = await Proxy.before(site);
    await use(tunnel);
    tunnel.close();
  },

  receiver: async ({}, use) => {
    const receiver = await Receiver.start();
    await use(receiver);
    receiver.close();
  },

  device: async ({ browser }, use) => {
    const page = await (await browser.newContext()).newPage();
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(page);
    await page.context().close();
    expect(errors).toEqual([]);
  },

  traveller: async ({ site, tunnel, device }, use) => {
    await device.goto(tunnel.through(await site.signInLink()));
    await expect(status(device)).toHaveText("Live · all saved");
    await installed(device);
    await use(device);
  },
});

export function status(page: Page): Locator {
  return page.locator(".sync-status:visible");
}

export async function joinAs(name: string, page: Page, site: Site, tunnel: Proxy): Promise<void> {
  await page.goto(tunnel.through((await site.api<{ link: string }>("invites", { name })).link));
  await button(page, "Join").click();
  await expect(status(page)).toHaveText("Live · all saved");
}

/** Waits until the service worker has the app, so that it opens without the server. */
export async function installed(page: Page): Promise<void> {
  await page.waitForFunction(() => navigator.serviceWorker.controller !== null);
}

/** Loads a page of the open canvas afresh, such as `briefing`. */
export async function load(page: Page, place: string): Promise<void> {
  await page.goto(page.url().replace(/(\/c\/\w+).*/, `$1/${place}`));
}

/** Whether anything that the board stores on the device has this text. */
export function holds(page: Page, wanted: string): Promise<boolean> {
  return page.evaluate(async (wanted) => {
    const done = <T>(request: IDBRequest<T>) => new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open("tandem"));
    const values = await done(database.transaction("kept").objectStore("kept").getAll());
    database.close();
    const texts = values.map((bytes: Uint8Array) => new TextDecoder().decode(bytes));
    return [...texts, JSON.stringify(localStorage)].some((text) => text.includes(wanted));
  }, wanted);
}

/** Waits until the device's disk has this text. A person's hand is slower than that write; a test is not. */
export async function kept(page: Page, wanted: string): Promise<void> {
  await expect.poll(() => holds(page, wanted)).toBe(true);
}
