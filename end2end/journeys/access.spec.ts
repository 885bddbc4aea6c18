import type { Page } from "@playwright/test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { button, card, submit, visit } from "../support/board.ts";
import { holds, installed, joinAs, kept, load, status, test } from "../support/devices.ts";
import { expect, screenshot, type Site, type Task, task } from "../support/fixtures.ts";
import type { Proxy } from "../support/proxy.ts";

const editor = (page: Page) => page.getByLabel("Text of briefing");
const briefing = async (site: Site) => (await site.api<{ text: string }>("documents/briefing")).text;

async function revoke(site: Site, name: string): Promise<void> {
  const all = await site.owner<{ id: string; name: string }[]>("token", "list");
  await site.owner("token", "revoke", all.find((credential) => credential.name === name)?.id ?? "");
}

/** Leaves an approval of TDM-1 and an edit of the briefing unsent, and the tunnel cut. */
async function workOffline(page: Page, site: Site, tunnel: Proxy, text: string): Promise<void> {
  const agent = await site.httpAgent();
  await agent.propose("Login", [task("Table"), task("Page")]);
  await agent.call("doc_write", { name: "briefing", text: "Start." });
  await visit(page, site, "briefing");
  await expect(editor(page)).toHaveValue("Start.");
  await kept(page, "Table");
  await installed(page);
  tunnel.cut();
  await expect(status(page)).toHaveText("Offline");
  await editor(page).fill(text);
  await kept(page, text);
  await visit(page, site, "goals/G-1/plan");
  await card(page, "TDM-1").getByRole("button", { name: "Approve" }).click();
  await expect(status(page)).toHaveText("Offline · 1 decision waiting to send");
}

/** Rewrites the browser's storage as 0.1.0 kept it, with no author anywhere. */
async function asReleased(page: Page, signedIn: boolean): Promise<void> {
  await page.goto(new URL("/icon.svg", page.url()).href);
  await page.evaluate(async (signedIn) => {
    localStorage.removeItem("tandem.first-author");
    for (const key of Object.keys(localStorage).filter((key) => /^tandem\.(outbox|account)/.test(key))) {
      localStorage.setItem(key, JSON.stringify({ ...(JSON.parse(localStorage[key] as string) as object), by: undefined, token: undefined }));
    }
    if (!signedIn) ["tandem.token", "tandem.account"].forEach((key) => localStorage.removeItem(key));
    const done = <T>(request: IDBRequest<T>) => new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const transaction = (await done(indexedDB.open("tandem"))).transaction("kept", "readwrite");
    const store = transaction.objectStore("kept");
    const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
    store.clear();
    keys.forEach((key, at) => store.put(values[at], (key as string).replace(/^(\w+) .*/, "$1")));
    await new Promise((resolve) => (transaction.oncomplete = resolve));
  }, signedIn);
}

test("unsent work waits for its author, whoever joins in that browser meanwhile", async ({ site, device, tunnel }) => {
  await joinAs("Ada", device, site, tunnel);
  await workOffline(device, site, tunnel, "Start. Ada's words.");
  await revoke(site, "Ada");
  tunnel.mend();
  await expect(device.getByText("This device keeps 1 unsent decision")).toBeVisible();

  await joinAs("Bo", device, site, tunnel);
  const otherTab = await device.context().newPage();
  await otherTab.goto(`${device.url().replace(/(\/c\/\w+).*/, "$1")}/briefing`);
  await expect(editor(otherTab)).toHaveValue("Start.");
  await visit(device, site, "goals/G-1/plan");
  // Decisions go in order, so Ada's would have gone before this one.
  await card(device, "TDM-2").getByRole("button", { name: "Approve" }).click();
  await expect.poll(async () => (await site.owner<Task>("show", "TDM-2")).approved_by).toBe("Bo");
  expect([await site.state("TDM-1"), await briefing(site)]).toEqual(["proposed", "Start."]);

  await joinAs("Ada", device, site, tunnel);
  await expect.poll(async () => (await site.owner<Task>("show", "TDM-1")).approved_by).toBe("Ada");
  await expect.poll(() => briefing(site)).toBe("Start. Ada's words.");
  await expect(editor(otherTab)).toHaveValue("Start. Ada's words.");
  await expect.poll(() => site.owner("token", "list")).toMatchObject([{ name: "Ada" }]);
});

test("a tab that has not heard of a new sign-in follows it, and does not end it", async ({ site, device, tunnel }) => {
  await joinAs("Bo", device, site, tunnel);
  const lateTab = await device.context().newPage();
  // A busy or frozen tab may hear from the server before it hears from the other tab.
  await lateTab.addInitScript(() => addEventListener("storage", (event) => event.stopImmediatePropagation()));
  await lateTab.goto(device.url());
  await expect(status(lateTab)).toHaveText("Live · all saved");

  const turnedAway = lateTab.waitForResponse((response) => response.status() === 401);
  await joinAs("Ada", device, site, tunnel);
  await turnedAway;
  await expect(status(lateTab)).toHaveText("Live · all saved");
  await device.reload();
  await expect(status(device)).toHaveText("Live · all saved");
  expect(await site.owner("token", "list")).toMatchObject([{ name: "Ada" }]);
});

test("a late answer to Sign out does not end the next person's sign-in", async ({ site, device, tunnel }) => {
  await joinAs("Bo", device, site, tunnel);
  await visit(device, site, "settings");
  const answer = await device.evaluateHandle(() => {
    const [send, held] = [fetch, Promise.withResolvers<undefined>()];
    window.fetch = (url, init) => (url === "/api/v1/sign-out" ? held.promise.then(() => send(url, init)) : send(url, init));
    return held;
  });
  await button(device, "Sign out").click();
  await button(device, "Sign out anyway").click();
  const otherTab = await device.context().newPage();
  await joinAs("Ada", otherTab, site, tunnel);
  await expect(device.getByText("Signed in as Ada")).toBeVisible();

  const answered = device.waitForEvent("requestfinished", (request) => request.url().endsWith("/sign-out"));
  await answer.evaluate((held) => held.resolve(undefined));
  await answered;
  await load(device, "settings");
  await expect(device.getByText("Signed in as Ada")).toBeVisible();
});

test("what 0.1.0 left unsent is sent for the person who is signed in", async ({ site, device, tunnel }) => {
  await joinAs("Ada", device, site, tunnel);
  await workOffline(device, site, tunnel, "Start. From before.");
  await asReleased(device, true);
  tunnel.mend();
  await device.goto(tunnel.through(`${site.url}/c/${site.code}`));
  await expect.poll(async () => (await site.owner<Task>("show", "TDM-1")).approved_by).toBe("Ada");
  await expect.poll(() => briefing(site)).toBe("Start. From before.");
});

test("what 0.1.0 left in a signed-out browser is offered to the next person, and not sent @phone", async ({ site, device, tunnel }) => {
  await joinAs("Ada", device, site, tunnel);
  await workOffline(device, site, tunnel, "Start. From before.");
  await asReleased(device, false);
  tunnel.mend();
  await joinAs("Bo", device, site, tunnel);
  await visit(device, site, "briefing");
  await expect(device.getByLabel("Text of your draft")).toHaveValue("Start. From before.");
  await screenshot(device, "unclaimed-work");
  expect([await site.state("TDM-1"), await briefing(site)]).toEqual(["proposed", "Start."]);
  await button(device, "Send it as mine").click();
  await expect.poll(async () => (await site.owner<Task>("show", "TDM-1")).approved_by).toBe("Bo");
});

test("a secret that is redacted leaves unsent work, and is not sent back in", async ({ site, device, tunnel }) => {
  await joinAs("Ada", device, site, tunnel);
  await workOffline(device, site, tunnel, "Start. Ada has swordfish42.");
  await revoke(site, "Ada");
  tunnel.mend();
  await joinAs("Bo", device, site, tunnel);
  await visit(device, site, "briefing");
  await expect(editor(device)).toHaveValue("Start.");
  tunnel.cut();
  await expect(status(device)).toHaveText("Offline");
  await editor(device).fill("Start. Bo has swordfish42.");
  await visit(device, site, "goals/G-1/plan");
  await card(device, "TDM-2").getByRole("button", { name: "Reject" }).click();
  await device.getByLabel("Reason for rejecting TDM-2").fill("It needs swordfish42.");
  await device.keyboard.press("Enter");
  await kept(device, "It needs swordfish42.");
  const comments = JSON.stringify([{ line: { place: "a:1", code: "key = swordfish42" }, text: "Move it" }]);
  await device.evaluate(([key, value]) => localStorage.setItem(key, value), [`tandem.${site.code}.comments.TDM-1`, comments]);

  await site.api("redactions", { secret: "swordfish42" });
  tunnel.mend();
  await expect.poll(async () => JSON.stringify(await site.api("events"))).toContain("It needs [redacted].");
  await visit(device, site, "briefing");
  await expect(device.getByLabel("Text of your draft")).toHaveValue("Start. Bo has [redacted].");
  await expect.poll(() => holds(device, "swordfish42")).toBe(false);
  await kept(device, "key = [redacted]");
  expect(await site.api("redactions", { secret: "swordfish42", dry_run: true })).toMatchObject({ events: [], documents: [] });

  await site.api("redactions", { secret: "Bo has" });
  await expect(device.getByLabel("Text of your draft")).toHaveValue("Start. [redacted] [redacted].");
  await joinAs("Ada", device, site, tunnel);
  await visit(device, site, "briefing");
  await expect(device.getByLabel("Text of your draft")).toHaveValue("Start. Ada has [redacted].");
});

test("Sign out ends one browser, and warns at a member's last @phone", async ({ site, board, device, tunnel, browser }) => {
  await joinAs("Ada", device, site, tunnel);
  await visit(device, site, "settings");
  await button(device, "Sign out").click();
  await expect(device.getByRole("dialog")).toContainText("the only device on which you are signed in");
  await screenshot(device, "sign-out-last");
  await button(device, "Stay signed in").click();

  const token = await device.evaluate(() => localStorage.getItem("tandem.token"));
  const { stdout: link } = await site.run(["open", "--print"], { TANDEM_TOKEN: token ?? "" });
  const phone = await (await browser.newContext()).newPage();
  await phone.goto(link.trim());
  await expect(status(phone)).toHaveText("Live · all saved");
  await button(device, "Sign out").click();
  await expect(device.getByLabel("Pairing link")).toBeVisible();

  await load(board, "team");
  await expect(board.getByText("signed out", { exact: true })).toBeVisible();
  await screenshot(board, "team-signed-out");
  await load(phone, "phones");
  await button(phone, "Sign out").click();
  await button(phone, "Sign out anyway").click();
  await expect(phone.getByLabel("Pairing link")).toBeVisible();
  await expect(board.getByRole("button", { name: "Revoke Ada" })).toHaveCount(0);
  await phone.context().close();
});

test("a browser that a restore suspended works again once the host resumes it @phone", async ({ site, device, tunnel, anotherBoard }) => {
  await joinAs("Ada", device, site, tunnel);
  const saved = join(site.root, "saved.db");
  await site.owner("backup", saved);
  await site.stop();
  rmSync(site.home, { recursive: true });
  expect((await site.run(["restore", saved])).stdout).toContain("Ada");
  await site.serve();
  await expect(device.getByText("This credential is suspended")).toBeVisible();
  await screenshot(device, "suspended");

  const host = await anotherBoard();
  await load(host, "team");
  await expect(host.getByText("suspended", { exact: true })).toBeVisible();
  await screenshot(host, "team-suspended");
  await button(host, "Resume").click();
  await submit(host, "Resume");
  await expect(host.getByText("suspended", { exact: true })).toHaveCount(0);
  await device.reload();
  await expect(status(device)).toHaveText("Live · all saved");
});
