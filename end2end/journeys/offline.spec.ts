import type { Page } from "@playwright/test";
import { installed, kept, load, status, test } from "../support/devices.ts";
import { expect, screenshot, type Task, task } from "../support/fixtures.ts";

const decide = (page: Page, id: string, verb: string) =>
  page.locator(`[data-task="${id}"]`).getByRole("button", { name: verb }).click();

/** Asks again and again, since an update that is under way answers for a later one. */
async function installNextRelease(page: Page) {
  const update = async () => {
    await (await navigator.serviceWorker.ready).update().catch(() => undefined);
    return caches.keys();
  };
  await expect.poll(() => page.evaluate(update)).toEqual([expect.stringContaining("tandem-next-")]);
}

test("offline approvals wait through a reload; one is applied, and a stale one comes back with its change @phone @desktop", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const tasks = [task("Sign payloads"), task("Deliver with retries", { files: ["src/deliver.rs"] }), task("Settings API")];
  const { goal, tasks: [sign, deliver, settings] } = await agent.propose("Order webhooks", tasks);
  await load(traveller, `goals/${goal}/plan`);
  await kept(traveller, "Settings API");

  tunnel.cut();
  await traveller.reload();
  await expect(status(traveller)).toHaveText("Offline");
  for (const id of [deliver, sign, settings]) await decide(traveller, id, "Approve");
  await decide(traveller, settings, "Undo");
  await traveller.reload();
  await expect(status(traveller)).toHaveText("Offline · 2 decisions waiting to send");
  await status(traveller).click();
  await expect(traveller.getByRole("dialog").getByRole("listitem")).toHaveText([/Approve TDM-2/, /Approve TDM-1/]);
  await screenshot(traveller, "outbox");
  await traveller.keyboard.press("Escape");

  await agent.call("task_amend", { id: deliver, title: "Deliver without retries", check: "./deploy.sh" });
  tunnel.mend();

  const returned = traveller.getByRole("region", { name: `Not applied: Approve ${deliver}` });
  await expect(returned.locator("del")).toHaveText("with");
  await expect(returned).toContainText("Runs: ./deploy.sh");
  await expect(status(traveller)).toHaveText("Live · all saved");
  expect(await Promise.all([sign, deliver, settings].map((id) => site.state(id)))).toEqual(["approved", "proposed", "proposed"]);
  await screenshot(traveller, "stale-decision");

  await returned.getByRole("button", { name: "as it is now" }).click();
  await expect(returned).toHaveCount(0);
  await expect.poll(() => site.owner<Task>("show", deliver)).toMatchObject({ state: "approved", check: "./deploy.sh" });
});

test("an undo made offline does not take back somebody's later decision", async ({ site, traveller, tunnel }) => {
  const { tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index")]);
  await site.owner("approve", id);
  await load(traveller, `tasks/${id}`);
  await expect(traveller.getByRole("button", { name: "Undo approval" })).toBeVisible();
  tunnel.cut();
  await expect(status(traveller)).toHaveText("Offline");
  await traveller.getByRole("button", { name: "Undo approval" }).click();

  await site.owner("cancel", id);
  tunnel.mend();

  const returned = traveller.getByRole("region", { name: `Not applied: Undo ${id}` });
  await expect(returned.locator("ins")).toHaveText("cancelled");
  expect(await site.state(id)).toBe("cancelled");
  await expect(returned.getByRole("button", { name: "as it is now" })).toHaveCount(0);
});

test("approving a whole plan offline does not cover a task that was added meanwhile", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { goal, tasks: seen } = await agent.propose("Order webhooks", [task("Sign payloads"), task("Deliver")]);
  await load(traveller, `goals/${goal}/plan`);
  await expect(traveller.getByText("Sign payloads").first()).toBeVisible();
  tunnel.cut();
  await expect(status(traveller)).toHaveText("Offline");
  await traveller.getByRole("button", { name: /^Approve (all|2)/ }).click();

  const { tasks: [added] } = await agent.propose(goal, [task("Drop the database")]);
  tunnel.mend();

  await expect(status(traveller)).toHaveText("Live · all saved");
  expect(await Promise.all([...seen, added].map((id) => site.state(id)))).toEqual(["approved", "approved", "proposed"]);
});

test("a decision whose answer was lost is carried out once", async ({ site, traveller, tunnel }) => {
  const { goal, tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
  await load(traveller, `goals/${goal}/plan`);
  await expect(status(traveller)).toHaveText("Live · all saved");
  const answers: number[] = [];
  tunnel.loses = (path, status) => path.endsWith("/commands") && answers.push(status) === 1;

  await decide(traveller, id, "Approve");

  await expect.poll(() => answers).toEqual([200, 200]);
  await expect(status(traveller)).toHaveText("Live · all saved");
  const { events } = await site.api<{ events: unknown[] }>("events?kind=approved");
  expect(events).toHaveLength(1);
});

test("a new release of the app sends what the old one left unsent", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { goal, tasks: [id] } = await agent.propose("Search", [task("Index"), task("Query")]);
  await kept(traveller, "Index");
  tunnel.cut();
  await load(traveller, `goals/${goal}/plan`);
  await decide(traveller, id, "Approve");
  await load(traveller, "briefing");
  await traveller.getByLabel("Text of briefing").fill("Left unsent");
  await kept(traveller, "Left unsent");

  // The release is installed from a page that runs none of the app, so nothing is sent before it.
  const app = traveller.url();
  await traveller.goto(new URL("/icon.svg", app).href);
  tunnel.release = "next-";
  tunnel.mend();
  await installNextRelease(traveller);
  expect(await site.state(id)).toBe("proposed");

  await traveller.goto(app);
  await expect.poll(() => site.state(id)).toBe("approved");
  await expect.poll(async () => (await agent.call("doc_read")).text).toBe("Left unsent");
});

test("a page that loaded past the service worker still learns of a new release", async ({ traveller, tunnel }) => {
  const browser = await traveller.context().newCDPSession(traveller);
  await Promise.all([traveller.waitForEvent("load"), browser.send("Page.reload", { ignoreCache: true })]);
  await installed(traveller);
  // A younger page would reload without asking.
  await traveller.waitForFunction(() => performance.now() > 3_000);

  tunnel.release = "next-";
  await installNextRelease(traveller);
  await expect(traveller.getByRole("button", { name: /Reload/ })).toBeVisible();
});

test("signing out offline says that the server still lists the device", async ({ traveller, tunnel }) => {
  await load(traveller, "settings");
  await expect(traveller.getByRole("button", { name: "Sign out" })).toBeVisible();
  tunnel.cut();
  await traveller.getByRole("button", { name: "Sign out" }).click();
  await expect(traveller.getByText("could not tell the server, which still lists it")).toBeVisible();
  await screenshot(traveller, "signed-out-offline");
});

test("the browser finds the app installable @installed", async ({ traveller }) => {
  const browser = await traveller.context().newCDPSession(traveller);
  expect((await browser.send("Page.getAppManifest")).errors).toEqual([]);
  const { installabilityErrors } = await browser.send("Page.getInstallabilityErrors");
  // A test's browser profile is a private one, which never installs anything.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
});
