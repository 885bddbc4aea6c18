import { item, visit } from "../support/board.ts";
import { expect, screenshot, test } from "../support/fixtures.ts";

test.use({ timezoneId: "Asia/Tokyo" });

test("a schedule is added in the browser's zone, fails three times, asks, and is removed @phone", async ({ site, board }) => {
  site.git("branch", "chores");
  await visit(board, site, "schedules");
  await board.getByRole("button", { name: "New schedule" }).click();
  const dialog = board.getByRole("dialog");
  await dialog.getByLabel("What do you want?").fill("Update the <b>dependencies</b>");
  await dialog.getByLabel("When").fill("mondays");
  await expect(dialog.getByRole("status")).toContainText("is not a cron expression");
  await dialog.getByLabel("When").fill("0 6 1 1 *");
  await expect(dialog.getByRole("status")).toContainText(/1 Jan \d+, 06:00 JST/);
  await screenshot(board, "schedule-new");
  await dialog.getByText("Branch, folder and specs").click();
  await dialog.getByLabel("Base branch").fill("chores");
  await dialog.getByRole("button", { name: "Add schedule" }).click();

  const card = board.getByRole("region", { name: "S-1" });
  await expect(card).toContainText("Update the <b>dependencies</b>");
  await expect(card).toContainText(/1 Jan \d+, 06:00 JST/);
  await screenshot(board, "schedule-listed");

  site.git("branch", "-D", "chores");
  for (const goal of ["G-1", "G-2", "G-3"]) {
    if (goal === "G-1") await card.getByRole("button", { name: "Run now" }).click();
    else await site.owner("schedule", "run", "S-1");
    await expect(card).toContainText(`${goal}, failed`);
  }
  await expect(card).toContainText("Paused after three failed runs");
  await visit(board, site, "inbox");
  const paused = item(board, "G-3: schedule paused");
  await expect(paused).toContainText("S-1 is paused");
  await screenshot(board, "schedule-paused");
  await paused.getByRole("button", { name: "Remove" }).click();
  await dialog.getByRole("button", { name: "Remove" }).click();
  await expect(paused).toBeHidden();
  expect(await site.owner("schedule", "list")).toEqual([]);
});
