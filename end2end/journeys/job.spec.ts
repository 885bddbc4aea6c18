import * as fs from "node:fs";
import { join } from "node:path";
import { button, review, shellWorker, visit } from "../support/board.ts";
import { status, test } from "../support/devices.ts";
import { expect, screenshot } from "../support/fixtures.ts";

const AGENT = `if test "$TANDEM_ROLE" = reviewer; then ${review("pass", "It greets.")}; else echo hello > "$TANDEM_TASK.txt"; fi`;

test("a job is one field, says once that nobody can review, and waits out being offline @phone @desktop", async ({ site, traveller: page, tunnel }) => {
  shellWorker(site, "producer,reviewer", "alpha", AGENT);
  await visit(page, site, "board");
  const [field, gap] = [page.getByLabel("A small job"), page.getByText("alpha is the only model")];
  await button(page, "New goal").click();
  await expect(gap).toBeVisible();
  await screenshot(page, "goal-one-model");
  await button(page.getByRole("dialog"), "Cancel").click();

  await field.fill("Greet the visitor");
  await expect(gap).toBeVisible();
  await screenshot(page, "job");
  await button(page, "Same model, fresh context").click();
  await expect(gap).toBeHidden();
  await expect.poll(() => site.owner("config", "get", "review")).toBe("same-model");
  await button(page, "Do it").click();
  await expect(page).toHaveURL(/tasks\/TDM-1/);
  await expect.poll(() => site.owner("show", "TDM-1"), { timeout: 90_000 }).toMatchObject({ state: "done", standing: "claimed" });
  await expect(page.getByText("same model, fresh context").first()).toBeVisible();
  await expect(page.getByText("same-model review")).toBeVisible();
  await expect(button(page, "Merge into main")).toBeVisible();
  await expect(button(page, "Send back")).toHaveCount(1);
  await screenshot(page, "job-same-model");
  await button(page, "Merge into main").click();
  await expect.poll(() => site.state("G-1"), { timeout: 90_000 }).toBe("merged");
  expect(site.git("show", "main:TDM-1.txt")).toBe("hello");

  await visit(page, site, "board");
  await expect(status(page)).toHaveText("Live · all saved");
  tunnel.cut();
  await expect(status(page)).toHaveText("Offline");
  await field.fill("Greet the next one");
  await expect(gap).toBeHidden();
  await field.press("Enter");
  await expect(status(page)).toHaveText("Offline · 1 decision waiting to send");
  await expect(field).toHaveValue("");
  tunnel.mend();
  await expect(status(page)).toHaveText("Live · all saved");
  expect(await site.owner("show", "G-2")).toMatchObject({ title: "Greet the next one", job: true });
});

test("the owner's job starts a worker, and its page asks who reviews once that is known", async ({ site, traveller: page }) => {
  fs.writeFileSync(join(site.home, "config.toml"), `[[accounts]]\nagent = "command"\nmodel = "alpha"\ncommand = ${JSON.stringify(AGENT)}\n`);
  await visit(page, site, "board");
  await page.getByLabel("A small job").fill("Greet the visitor");
  await button(page, "Do it").click();
  await expect(page).toHaveURL(/tasks\/TDM-1/);
  const gap = page.getByText("alpha is the only model");
  await expect(gap).toBeVisible({ timeout: 90_000 });
  await screenshot(page, "job-who-reviews");
  await visit(page, site, "goals/G-1");
  await button(page, "Same model, fresh context").click();
  await expect(gap).toBeHidden();
  await expect.poll(() => site.state("TDM-1"), { timeout: 90_000 }).toBe("done");
  await visit(page, site, "settings");
  await expect(page.getByLabel("Who reviews new work")).toHaveValue("same-model");
  await page.getByLabel("Who reviews new work").scrollIntoViewIfNeeded();
  await screenshot(page, "settings-review");
});
