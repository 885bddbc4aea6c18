import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, card, column, item, submit, visit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";

test("an own agent's work is checked, leaves the board when it lands, and is merged from the inbox @phone", async ({ site, board }) => {
  await site.approved("Prices", [task("Set the price", { files: ["price.txt"], check: "grep 99 price.txt" })]);
  const agent = await site.agent("ada");
  const deliver = async (price: string) => {
    const { worktree, lease } = await agent.call<{ worktree: string; lease: string }>("task_claim", { id: "TDM-1", worktree: true });
    writeFileSync(join(worktree, "price.txt"), price);
    site.git("-C", worktree, "add", "-A");
    site.git("-C", worktree, "commit", "-qm", `TDM-1: Ask ${price}`);
    const commit = site.git("-C", worktree, "rev-parse", "HEAD");
    expect(await agent.call("task_complete", { id: "TDM-1", lease, result: `It costs ${price}.`, commit })).toMatchObject({ state: "done" });
  };
  await visit(board, site, "board");
  await deliver("99");
  await expect(card(column(board, "Done"), "TDM-1")).toContainText("proven");
  await expect(button(board, "Merge")).toBeVisible();
  await screenshot(board, "own-done");

  site.git("merge", "-q", "task/TDM-1");
  await expect(board.getByText("Every goal is finished.")).toBeVisible();
  await visit(board, site, "goals/G-1");
  await expect(board.getByText("✓ finished").first()).toBeVisible();
  await screenshot(board, "own-finished");

  await visit(board, site, "tasks/TDM-1");
  await button(board, "Send back").click();
  await board.getByRole("dialog").getByRole("textbox").fill("Make it 199");
  await submit(board, "Send back");
  await visit(board, site, "board");
  await expect(card(column(board, "To do"), "TDM-1")).toBeVisible();

  await deliver("199");
  await visit(board, site, "inbox");
  const ready = item(board, "G-1: ready to merge");
  await expect(ready).toContainText("1 of 1 task done");
  await screenshot(board, "own-merge-card");
  await button(ready, "Merge").click();
  await expect.poll(() => site.git("show", "main:price.txt")).toBe("199");
  await visit(board, site, "goals/G-1");
  await expect(board.getByText("✓ merged").first()).toBeVisible();
});
