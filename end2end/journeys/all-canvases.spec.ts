import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { command, visit } from "../support/board.ts";
import { expect, screenshot, task, test } from "../support/fixtures.ts";

async function looksRight(page: Page, name: string): Promise<void> {
  await screenshot(page, name);
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth)).toBe(true);
}

test("one inbox and digest span the canvases that a credential reaches, and no other @phone", async ({ site, board, browser }) => {
  await (await site.httpAgent("ada")).propose("Prices", [task("Set the price")]);
  await visit(board, site, "inbox/all");
  await expect(board.getByRole("link", { name: /shop.*Prices/ })).toBeVisible();

  const [shop, blog] = [site.code, { name: "blog <b>2</b>" }];
  const headers = { authorization: `Bearer ${site.token("owner")}`, "content-type": "application/json" };
  const made = await fetch(`${site.url}/api/v1/canvases`, { method: "POST", headers, body: JSON.stringify(blog) });
  const { code } = (await made.json()) as { code: string };
  site.code = code;
  await command(site, { kind: "propose", goal: "Feed", tasks: [task("Write the feed")] });
  const bo = await site.httpAgent("bo");
  await bo.call("task_claim", { id: "TDM-1" });
  await bo.call("task_complete", { id: "TDM-1", result: "Written." });
  await bo.propose("Comments", [task("Store comments"), task("Show comments")]);
  const invite = await site.api<{ link: string }>("invites", { rights: "member", name: "Vi" });
  site.code = shop;
  await expect(board.locator(".inbox a.card")).toHaveText([/blog <b>2<\/b>.*Comments/, /shop.*Prices/]);

  await visit(board, site, "digest");
  await board.getByRole("link", { name: "All canvases" }).click();
  const landed = board.getByRole("region", { name: blog.name }).getByRole("link", { name: "Write the feed" }).first();
  await expect(landed).toHaveAttribute("href", `/c/${code}/tasks/TDM-1`);
  await looksRight(board, "digest-all");

  await visit(board, site, "inbox");
  await board.getByRole("link", { name: "All canvases" }).click();
  await expect(board.locator(".inbox a.card")).toHaveCount(2);
  await looksRight(board, "inbox-all");
  await board.getByRole("link", { name: "Comments" }).click();
  await board.getByRole("button", { name: "Approve all" }).click();
  await expect.poll(async () => (await site.owner("show", "TDM-2", "--canvas", code)).state).toBe("approved");
  expect(await site.state("TDM-1")).toBe("proposed");

  const guest = await (await browser.newContext()).newPage();
  await guest.goto(invite.link);
  await guest.getByRole("button", { name: "Join" }).click();
  await guest.waitForURL(`${site.url}/c/${code}`);
  await guest.goto(`${site.url}/c/${code}/inbox/all`);
  await expect(guest.getByText("Nothing needs you")).toBeVisible();
  await expect(guest.getByRole("link", { name: "All canvases" })).toHaveCount(0);
  await guest.context().close();
});

test("a task that no worker will take says why, with the command that fixes it @phone", async ({ site, board }) => {
  await site.owner("add", "Set the price", "--done-when", "It is set");
  await visit(board, site, "board");
  const stall = board.locator(".stall");
  await expect(stall).toHaveText("G-1 waits: it is left to your own agents, and workers do not take it. tandem run G-1");
  await screenshot(board, "stall-chosen");
  await site.owner("run", "G-1", "--review", "none");
  await expect(stall).toContainText("no worker is connected");
  await screenshot(board, "stall-board");
  await visit(board, site, "tasks/TDM-1");
  await expect(stall.locator("code")).toHaveText(`tandem --canvas ${site.code} start --workers 1`);
  await looksRight(board, "stall-task");
  site.spawn(["worker", "--all", "--command", "echo 9 > price.txt"]);
  await expect(stall).toHaveCount(0);
});
