import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addToConfig } from "../../support/agent-clis.ts";
import { button, call, card, command, item, review, shellWorker, submit, visit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";

test("approve and run, follow the log, comment on the diff, accept, close out and merge @phone @desktop", async ({ site, board, isMobile }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Prices", [task("Set the price", { files: ["price.txt"], check: "test -f price.txt" })]);
  await command(site, { kind: "amend_goal", id: "G-1", policy: { accept: true } });
  const producer = `
    if grep -q "Use cents"; then echo 999 > price.txt; else
      echo "Reading the catalogue"
      until test -e "$SCRATCH/go"; do sleep 0.1; done
      echo "Writing the price"
      echo 9.99 > price.txt
    fi
    ${call("task_complete", { id: "TDM-1", result: "Priced.", residuals: ["Only one currency"] })}`;
  shellWorker(site, "producer", "maker-1", producer);
  shellWorker(site, "reviewer", "judge-1", review("pass", "The price is set."));

  await visit(board, site, "inbox");
  await button(board, "Approve and run").click();
  await visit(board, site, "workers");
  await board.getByRole("link", { name: "Live log" }).click();
  await expect(board.getByRole("log")).toContainText("Reading the catalogue");
  await screenshot(board, "log");
  writeFileSync(join(site.root, "go"), "");
  await expect(board.getByRole("log")).toContainText("Writing the price");
  await button(board, "Exact input").click();
  await expect(board.locator(".log")).toContainText("Set the price has a passing test");

  await visit(board, site, "inbox");
  await item(board, "TDM-1: result to accept").getByRole("link", { name: "Read the diff" }).click();
  await button(board, "Comment on price.txt:1").click();
  await board.getByLabel("Your comment on price.txt:1").fill("Use cents");
  await board.getByRole("link", { name: "Overview" }).click();
  await expect(board.getByRole("heading", { name: "Who let this in" })).toBeVisible();
  await board.goBack();
  await button(board, "Discard").click();
  await expect(board.getByLabel("Your comment on price.txt:1")).toBeHidden();
  await button(board, "Undo").click();
  await board.reload();
  await expect(board.getByLabel("Your comment on price.txt:1")).toHaveValue("Use cents");
  expect((await button(board, "Comment on price.txt:1").boundingBox())?.height).toBe(isMobile ? 44 : 24);
  await screenshot(board, "diff-comment");
  await button(board, "Send back with comments").click();
  await expect(board.locator(".diff")).toContainText("+ 999");

  await visit(board, site, "inbox");
  await button(item(board, "TDM-1: result to accept"), "Accept").click();
  await item(board, "G-1: ready to merge").getByRole("link", { name: "Read closeout" }).click();
  await expect(board.getByText("✓ proven").first()).toBeVisible();
  const saved = board.waitForEvent("download");
  await button(board, "Export Markdown").click();
  expect(readFileSync(await (await saved).path(), "utf8")).toContain("Only one currency");
  await screenshot(board, "closeout");

  await button(board, "Merge into main").click();
  await expect(board.getByText(/^Merged\. Tasks done: 1 of 1/)).toBeVisible();
  expect(site.git("show", "main:price.txt")).toBe("999");
  await button(board, "Make a task").first().click();
  await visit(board, site, "board");
  await expect(card(board, "TDM-2")).toContainText("Only one currency");
});

test("one sentence is planned, paused, disputed, waived and reverted", async ({ site, board }) => {
  const tasks = [task("Cache prices", { files: ["cache.txt"] })];
  shellWorker(site, "planner", "thinker-1", call("plan_propose", { goal: "G-1", tasks }));
  const disputes = [{ finding: "F-1", reason: "Prices never change within a day." }];
  const disputing = call("task_complete", { id: "TDM-1", result: "Unchanged.", disputes });
  shellWorker(site, "producer", "maker-1", `if grep -q F-1; then ${disputing}; else echo on > cache.txt; fi`);
  const objecting = review("changes", "It goes stale.", [{ text: "The cache never expires.", file: "cache.txt" }]);
  const reviewer = `if test -e "$SCRATCH/seen"; then ${review("pass", "Fine.")}; else touch "$SCRATCH/seen"; ${objecting}; fi`;
  shellWorker(site, "reviewer", "judge-1", reviewer);

  await button(board, "New goal").click();
  await board.getByText("Approval, reviews and budget").click();
  await board.getByLabel("An orchestrator judges").uncheck();
  await board.getByText("Models", { exact: true }).click();
  await board.getByLabel("Planner").selectOption("thinker-1");
  await screenshot(board, "new-goal");
  await submit(board, "Create goal", { "What do you want?": "Make the price page fast." });
  await expect(card(board, "TDM-1")).toContainText("Cache prices");
  await visit(board, site, "goals/G-1");
  await button(board, "Pause").click();
  await expect.poll(() => site.owner("show", "G-1")).toMatchObject({ paused: "person" });
  await site.owner("approve", "G-1");
  await visit(board, site, "board");
  await expect(card(board, "TDM-1")).toContainText("Its goal is paused");
  await button(board, "Resume").click();

  await visit(board, site, "inbox");
  const dispute = item(board, "TDM-1: dispute");
  await expect(dispute).toContainText("The cache never expires.");
  await expect(dispute).toContainText("Prices never change within a day.");
  await screenshot(board, "dispute");
  await button(dispute, "Waive finding").click();
  await submit(board, "Waive finding", { Reason: "A day is fine." });
  await expect(item(board, "G-1: ready to merge")).toBeVisible();

  await visit(board, site, "tasks/TDM-1");
  await button(board, "Revert").click();
  await submit(board, "Revert");
  await expect(board.locator(".post").filter({ hasText: "moved the branch" })).toHaveCount(2);
});

test("a goal says when its only worker cannot launch a model, and the Workers page says why @phone", async ({ site, board }) => {
  await site.approved("Prices", [task("Set the price")]);
  await site.owner("run", "G-1");
  addToConfig(site, "[worker]\ndaily_spend = 0");
  shellWorker(site, "producer", "maker-1", "true");
  await visit(board, site, "board");
  await expect(board.getByText("its cap until midnight")).toBeVisible();
  await screenshot(board, "no-worker-ready");
  await visit(board, site, "workers");
  await expect(board.getByText("at its daily cap")).toBeVisible();
});

test("a missing model, a missing reviewer and a changed spec reach the inbox", async ({ site, board }) => {
  site.commit("Specify", { "SPEC.md": "Prices are in dollars.\n" });
  await site.approved("Prices", [task("Set the price", { key: "set" }), task("Show it", { depends_on: ["set"] })]);
  await command(site, { kind: "amend_goal", id: "G-1", policy: { specs: ["SPEC.md"], models: { producer: "absent-1" } } });
  await site.owner("run", "G-1");
  await expect(board.getByText("no worker is connected")).toBeVisible();
  shellWorker(site, "producer", "maker-1", 'echo done > "$TANDEM_TASK.txt"');
  await visit(board, site, "inbox");
  const unoffered = item(board, "G-1: model not offered");
  await expect(unoffered).toContainText("Its producer waits for absent-1");
  await button(unoffered, "Choose another").click();
  await board.getByRole("dialog").getByLabel("Model").selectOption("maker-1");
  await screenshot(board, "choose-model");
  await submit(board, "Save and go on");
  await expect(unoffered).toBeHidden();
  await expect(item(board, "TDM-1: no reviewer")).toBeVisible();

  await button(item(board, "TDM-1: no reviewer"), "Waive").click();
  await board.getByLabel("Reason").fill("I read it myself.");
  site.commit("Specify again", { "SPEC.md": "Prices are in euros.\n" });
  const drift = board.locator('[aria-label="TDM-2: spec changed"]');
  await expect(drift).toContainText("+Prices are in euros.");
  await button(board.getByRole("dialog"), "Waive").click();
  await expect(board.getByRole("dialog").getByRole("alert")).toContainText("has changed since you saw it");
  await button(board, "Cancel").click();

  await button(item(board, "TDM-1: no reviewer"), "Waive").click();
  await expect(board.getByLabel("Reason")).toHaveValue("I read it myself.");
  await submit(board, "Waive");
  await expect(item(board, "TDM-2: no reviewer")).toBeVisible();
  await screenshot(board, "spec-drift");
  await button(drift, "Still right").click();
  await expect(drift).toBeHidden();
});
