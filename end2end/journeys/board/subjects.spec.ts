import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, command, shellWorker, submit, visit } from "../../support/board.ts";
import { load, status, test } from "../../support/devices.ts";
import { expect, screenshot, task } from "../../support/fixtures.ts";

test("Edit goal keeps its words, and saves only what was edited @phone", async ({ site, traveller: board, tunnel }) => {
  await site.approved("Prices", [task("Set the price")]);
  const dialog = board.getByRole("dialog");
  await load(board, "goals/G-1");
  await button(board, "Edit").click();
  await dialog.getByText("Approval, reviews and budget").click();
  await dialog.getByLabel("An auditor").check();
  await dialog.getByLabel("Expected outcome").fill("Every product has a price");

  await site.owner("goal", "--amend", "G-1", "--budget", "5");
  await expect(dialog.getByLabel("Budget in dollars")).toHaveValue("5.00");
  await expect(dialog.getByLabel("Expected outcome")).toBeFocused();
  await board.reload();
  await button(board, "Edit").click();
  await expect(dialog.getByLabel("An auditor")).toBeChecked();
  await dialog.getByLabel("Budget in dollars").fill("a lot");
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("Write the budget in dollars");
  await screenshot(board, "edit-goal");

  tunnel.cut();
  await expect(status(board)).toHaveText("Offline");
  await submit(board, "Save", { "Budget in dollars": "5.00" });
  await expect(board.getByRole("main")).toContainText("Waiting to send");
  await site.owner("goal", "--amend", "G-1", "--budget", "9", "--constraint", "No floats");
  tunnel.mend();
  await expect(status(board)).toHaveText("Live · all saved");
  expect(await site.owner("show", "G-1")).toMatchObject({
    brief: { outcome: "Every product has a price", constraints: ["No floats"] },
    policy: { audit: true, budget_cents: 900 },
  });
});

test("an amendment keeps an agent's changes, and a long answer is read whole under its question @phone", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Prices", [task("Set the price")]);
  const dialog = board.getByRole("dialog");
  await visit(board, site, "tasks/TDM-1");
  await button(board, "Amend").click();
  await dialog.getByLabel("Title").fill("Set the price in cents");
  await agent.call("task_amend", { id: "TDM-1", title: "Set every price", files: ["price.txt"] });
  await expect(dialog.getByLabel("Files")).toHaveValue("price.txt");
  await button(dialog, "Save").click();
  await expect(dialog.getByRole("alert")).toContainText("changed meanwhile");
  await screenshot(board, "amend-overtaken");
  await button(dialog, "Keep mine").click();
  for (const [after, refusal] of [["soon", "“soon” is not a task"], ["TDM-9", "“Comes after” names TDM-9"]]) {
    await dialog.getByLabel("Comes after").fill(after);
    await dialog.getByLabel("Comes after").press("Enter");
    await expect(dialog.getByRole("alert")).toContainText(refusal);
  }
  await submit(board, "Save", { "Comes after": "", Why: "Floats lose money" });
  expect(await site.owner("show", "TDM-1")).toMatchObject({ title: "Set the price in cents", files: ["price.txt"] });

  // The plan drops a rejected row in time, so its reason can be given here too.
  await agent.propose("G-1", [task("Show it")]);
  await command(site, { kind: "reject", tasks: [{ id: "TDM-2" }] });
  await visit(board, site, "tasks/TDM-2");
  await board.getByLabel("Reason for rejecting TDM-2").fill("Not this week");
  await button(board, "Save reason").click();
  await expect.poll(() => site.owner("show", "TDM-2")).toMatchObject({ review: { reason: "Not this week" } });

  await visit(board, site, "tasks/TDM-1");
  await site.owner("approve", "TDM-1");
  await agent.call("task_claim", { id: "TDM-1" });
  await agent.call("task_release", { id: "TDM-1", kind: "question", reason: "Round up, or to the nearest cent?" });
  const answer = `${"To the nearest, as the invoices do. ".repeat(30)}\nNever round twice.`;
  await command(site, { kind: "retry", id: "TDM-1", reason: answer });
  const answers = board.getByRole("region", { name: "Thread" });
  await expect(answers).toContainText(/Floats lose money.*Round up, or to the nearest cent\?.*Never round twice\./s);
  await screenshot(board, "task-answers");
});

test("a viewer is offered no control, and nobody is once the goal has ended", async ({ site, board, device: viewer }) => {
  await site.approved("Prices", [task("Set the price"), task("Show it"), task("Round it")]);
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id: "TDM-1" });
  await agent.call("task_complete", { id: "TDM-1", result: "Set." });
  await site.owner("cancel", "TDM-3");
  const offers = { "tasks/TDM-1": "Send back", "tasks/TDM-2": "Amend", "tasks/TDM-3": "Restore", "goals/G-1": "Edit" };
  const controls = /Send back|Amend|Restore|Edit|Undo|Cancel|Close|Pause|Run|Add a task|P2|Approve|^Send$/;
  const offersNothing = async (page: typeof board) => {
    for (const path of Object.keys(offers)) {
      await visit(page, site, path);
      await page.locator(".post").first().waitFor();
      await expect(page.getByRole("main").getByRole("button", { name: controls })).toHaveCount(0);
      for (const key of ["e", "p"]) await page.keyboard.press(key);
      await expect(page.getByRole("dialog")).toHaveCount(0);
    }
  };

  for (const [path, name] of Object.entries(offers)) {
    await visit(board, site, path);
    await expect(button(board, name)).toBeVisible();
  }
  await viewer.goto((await site.api<{ link: string }>("invites", { rights: "viewer", name: "Vi" })).link);
  await button(viewer, "Join").click();
  await viewer.locator(".shell").waitFor();
  await offersNothing(viewer);

  await button(board, "Close goal").click();
  await submit(board, "Close goal", { Reason: "Prices are fixed by law now" });
  await offersNothing(board);
});

test.describe("with no sandbox", () => {
  test.use({ siteEnv: { TANDEM_SANDBOX: "off" } });

  test("what was left out is let in, and a refused merge says why on every tab @phone", async ({ site, board }) => {
    test.slow();
    const afterMissions = expect.configure({ timeout: 120_000 });
    site.commit("Test", { "tests/price.test.js": 'test("rounds", () => {\n  expect(round(1.005)).toBe(1.01);\n});\n' });
    await site.approved("Prices", [task("Set the price", { files: ["price.txt", "tests/price.test.js"] })]);
    await site.owner("run", "G-1", "--review", "none");
    shellWorker(site, "producer", "maker-1", "echo 999 > price.txt; echo x > extra.txt; echo A=1 > .env; echo > tests/price.test.js");

    await visit(board, site, "tasks/TDM-1");
    const main = board.getByRole("main");
    await afterMissions(button(board, "Revert")).toBeVisible();
    for (const words of ["Also changes extra.txt", "Left out .env", "no sandbox", "changes tests in tests/price.test.js"]) {
      await expect(main).toContainText(words);
    }
    await screenshot(board, "task-beyond-the-plan");
    await visit(board, site, "goals/G-1/closeout");
    await expect(main).toContainText("With no sandbox");
    await screenshot(board, "closeout-beyond-the-plan");
    await button(board, "Let it in").click();
    await submit(board, "Let it in");
    await afterMissions(main.getByText("Left out")).toBeHidden();

    writeFileSync(join(site.repo, "price.txt"), "Mine, and not committed\n");
    await afterMissions(button(board, "Merge into main")).toBeVisible();
    await button(board, "Merge into main").click();
    await afterMissions(main.getByRole("alert")).toContainText(/It was not merged.*price\.txt/s);
    await screenshot(board, "merge-refused");
    await visit(board, site, "goals/G-1/diff");
    await expect(main.getByRole("alert")).toContainText(/It was not merged.*price\.txt/s);
    await visit(board, site, "goals/G-1");
    await expect(main.locator(".attention")).toContainText("price.txt");
    await screenshot(board, "goal-merge-refused");

    rmSync(join(site.repo, "price.txt"));
    await button(board, "Merge into main").click();
    await afterMissions(main.getByText("✓ merged")).toBeVisible();
    await visit(board, site, "tasks/TDM-1");
    await expect(main).toContainText("Who let this in");
    await expect(main.getByRole("button", { name: /Send back|Revert|Let it in/ })).toHaveCount(0);
  });
});
