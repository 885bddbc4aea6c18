import { button, call, command, item, shellWorker, visit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";

test("a goal is put after another, says what it waits for, and merges in its turn @phone", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Prices", [task("Set the price", { files: ["price.txt"] })]);
  await command(site, { kind: "amend_goal", id: "G-1", policy: { review: false } });

  await visit(board, site, "board");
  await button(board, "New goal").click();
  await board.getByLabel("What do you want?").fill("Show the price");
  await board.getByText("Approval, reviews and budget").click();
  await board.getByLabel("Another model reviews each task").uncheck();
  await board.getByLabel("An orchestrator judges the result and frames disputes").uncheck();
  await board.getByText("Branch, folder and specs").click();
  await board.getByLabel("Builds on").selectOption({ label: "G-1 Prices" });
  await board.getByLabel("Base branch", { exact: true }).scrollIntoViewIfNeeded();
  await screenshot(board, "stack-form");
  await button(board, "Create goal").click();
  await expect(board.getByRole("heading", { name: "This goal starts once G-1 is run or merged" })).toBeVisible();
  await screenshot(board, "stack-waiting");

  const tasks = [task("Show it", { files: ["page.txt"] })];
  shellWorker(site, "planner", "thinker-1", `test -f price.txt && ${call("plan_propose", { goal: "G-2", tasks })}`);
  shellWorker(site, "producer", "maker-1", "if test -f price.txt; then cat price.txt > page.txt; else echo 999 > price.txt; fi");
  await visit(board, site, "inbox");
  await button(board, "Approve and run").click();
  await expect(item(board, "G-1: ready to merge")).toContainText("tandem try G-1");
  await button(board, "Approve all").click();
  await screenshot(board, "stack-merge-card");

  await visit(board, site, "goals/G-2");
  await expect(board.getByText("merges after G-1")).toBeVisible();
  await expect(board.getByText("1 of 1")).toBeVisible();
  await expect(button(board, "Merge into main")).toBeHidden();
  await screenshot(board, "stack-goal");
  await command(site, { kind: "merge", id: "G-1" });
  await button(board, "Merge into main").click();
  await expect(board.getByText("✓ merged").first()).toBeVisible();
  expect(site.git("show", "main:page.txt")).toBe("999");
});
